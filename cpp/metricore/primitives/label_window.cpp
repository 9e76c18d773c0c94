#include "metricore/primitives/label_window.hpp"

#include <algorithm>

#include "metricore/primitives/two_classes.hpp"

namespace metricore {
namespace {

constexpr Count kSampleRuns = 16;
constexpr Count kSampleRunRows = 256;

std::optional<LabelWindow> window_of(const Column& column, Count begin, Count count) {
  alignas(64) Code offsets[kSampleRunRows];
  if (!read_offsets(column, begin, count, kWidestWindow, offsets)) return std::nullopt;
  const auto [low, high] = kernels<CodeKernels>().extremes(offsets, count);
  return LabelWindow{kWidestWindow.low + low, kWidestWindow.low + high};
}

/// Leaves room for rare classes. Most numberings start at 0, and put the rare classes last.
LabelWindow padded(LabelWindow window) {
  // A sample of one value most likely comes from two classes, of which one is rare.
  if (window.low == window.high && (window.low == 0 || window.low == 1)) return {0, 1};
  const Code margin = width_of(window) / 4;
  const Code floor = window.low >= 0 ? 0 : kWidestWindow.low;
  return {std::max(window.low - margin, floor), std::min(window.high + margin, kWidestWindow.high)};
}

}  // namespace

bool read_offsets(const Column& column, Count begin, Count count, LabelWindow window,
                  Code* offsets) {
  return with_offsets_kernel(column.type(), [&]<class Label>(LabelOffsets<Label> kernel) {
    alignas(64) Label buffer[kBlockRows];
    const Label* labels = column.read(begin, count, buffer);
    // The largest unsigned labels have the bits of small negative ones.
    const bool may_wrap = column.type() == ElementType::uint64 && window.low < 0;
    if (may_wrap && std::any_of(labels, labels + count, [](Label l) { return l < Label{}; })) {
      return false;
    }
    return kernel(labels, count, window, offsets);
  });
}

bool read_bits(const Column& column, Count begin, Count count, LabelWindow window,
               std::uint64_t* bits) {
  return with_matcher(column.type(), [&]<class Label>(MatchLabels<Label> match) {
    alignas(64) Label buffer[kBlockRows];
    return match(column.read(begin, count, buffer), count, window.high, window.low, bits);
  });
}

std::optional<LabelWindow> guess_window(const Column& column) {
  const Count rows = column.size();
  const Count run_rows = std::min(rows, kSampleRunRows);
  const Count runs = std::min(kSampleRuns, ceil_div(rows, kSampleRunRows));
  std::optional<LabelWindow> window = window_of(column, 0, run_rows);
  for (Count run = 1; window && run < runs; ++run) {
    const auto next = window_of(column, (rows - run_rows) * run / (runs - 1), run_rows);
    window = next ? std::optional(spanning(*window, *next)) : std::nullopt;
  }
  if (!window || runs * run_rows >= rows) return window;
  return padded(*window);
}

}  // namespace metricore
