"""Writes the bcryptprimitives.dll that Wine 8 lacks, and without which no Rust library loads.

It has no code: its one function, ProcessPrng, forwards to the older RtlGenRandom.
"""

import sys
from pathlib import Path
from struct import pack

SECTION, PAGE, BLOCK = 0x1000, 0x1000, 0x200
DLL, NAME, TARGET = b"bcryptprimitives.dll", b"ProcessPrng", b"advapi32.SystemFunction036"

# The export directory, its tables of addresses, names and ordinals, and then the three texts.
tables, dll = SECTION + 40, SECTION + 50
name = dll + len(DLL) + 1
target = name + len(NAME) + 1
exports = pack("<12x7I", dll, 1, 1, 1, tables, tables + 4, tables + 8)
exports += pack("<IIH", target, name, 0) + b"\0".join([DLL, NAME, TARGET, b""])

headers = pack("<2s58xI4s", b"MZ", 64, b"PE")
headers += pack("<HH12xHH", 0x8664, 1, 240, 0x2022)  # An x86-64 library with one section.
headers += pack("<H22xQII", 0x20B, 0x180000000, PAGE, BLOCK)  # Its address and its alignments.
headers += pack("<H6xH6xII4xHH", 6, 6, SECTION + PAGE, BLOCK, 3, 0x160)  # Versions and sizes.
headers += pack("<36xIII120x", 16, SECTION, len(exports))  # Of 16 directories, only the first.
headers += pack("<8s4I12xI", b".edata", len(exports), SECTION, BLOCK, BLOCK, 0x40000040)

Path(sys.argv[1], DLL.decode()).write_bytes(
    headers.ljust(BLOCK, b"\0") + exports.ljust(BLOCK, b"\0")
)
