"""Coverage-guided fuzzing of the parsers that are written in Python. `.ci/trust fuzz` runs it.

Usage: guided_fuzzing.py TARGET CORPUS [libFuzzer's arguments]
"""

import contextlib
import io
import random
import sys
import warnings
from pathlib import Path

import atheris

sys.path += [str(folder) for folder in Path(__file__).parent.glob("**/")]

with atheris.instrument_imports(include=["metricore"]):
    import test_csv_fuzz
    import test_name_fuzzing

    import metricore as mc
    from engine.accumulators import stored_cases, test_stored_form
    from metricore._sources.opening import open_source


def names(_room):
    seeds = [f"{name}{cutoff}".encode() for name in ("ndcg", "neg_rmse") for cutoff in ("", "@10")]
    return seeds, lambda text: test_name_fuzzing.check_name(text.decode(errors="surrogateescape"))


def csv(room):
    path = room / "x.csv"

    def check(content):
        path.write_bytes(content)
        try:
            source = open_source(path)
            kinds = {
                name: kind for name, kind in test_csv_fuzz.KINDS.items() if name in source.names
            }
            source.load(source.names, kinds=kinds)
        except ValueError as error:
            if path.name not in str(error):
                raise

    return [test_csv_fuzz.random_file(random.Random(seed))[0] for seed in range(60)], check


class Choices(random.Random):
    """Takes its numbers from the fuzzer, which so steers changes that keep a valid checksum."""

    def __init__(self, content):
        super().__init__()
        self._stream = io.BytesIO(content)

    def getrandbits(self, bits):
        return int.from_bytes(self._stream.read((bits + 7) // 8)) % (1 << bits)

    def random(self):
        return self.getrandbits(8) / 256


def state(room):
    path, cases = room / "x.state", list(stored_cases.STORED)

    def check(content):
        choices = Choices(content)
        name, memory_limit = choices.choice(cases), choices.choice([None, 200])
        path.write_bytes(test_stored_form.spoiled(test_stored_form.file_of(name), choices))
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.suppress(ValueError, ArithmeticError),
            mc.Accumulator.load(path, memory_limit=memory_limit) as accumulator,
        ):
            accumulator.result()
            accumulator.merge(stored_cases.accumulator_of(name)).result()

    return [random.Random(seed).randbytes(24) for seed in range(60)], check


if __name__ == "__main__":
    target, corpus = {"names": names, "csv": csv, "state": state}[sys.argv[1]], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    seeds, check = target(corpus.parent)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    warnings.simplefilter("error")
    atheris.Setup([sys.argv[0], *sys.argv[2:]], check)
    atheris.Fuzz()
