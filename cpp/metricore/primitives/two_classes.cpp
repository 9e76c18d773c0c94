#include "metricore/primitives/two_classes.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/columns/checks.hpp"

namespace metricore {

std::pair<Number, Number> first_two_classes(const Column& labels) {
  require_rows(labels);
  const Count other_row = with_matcher(labels.type(), [&]<class Label>(MatchLabels<Label> match) {
    Label buffer[kBlockRows];
    std::uint64_t bits[kBlockRows / 64];
    const Label first = *labels.read(0, 1, buffer);
    // Saves a long scan where the rows are sorted by label.
    if (*labels.read(labels.size() - 1, 1, buffer) != first) return labels.size() - 1;
    for (Count begin = 0, count; begin < labels.size(); begin += count) {
      count = std::min(begin == 0 ? 64 : kBlockRows, labels.size() - begin);
      const Label* const values = labels.read(begin, count, buffer);
      if (!match(values, count, first, first, bits)) {
        const auto differs = [=](Label value) { return value != first; };
        return begin + (std::find_if(values, values + count - 1, differs) - values);
      }
      if (begin > 0) poll_interrupt();
    }
    return Count{0};
  });
  const Number first = labels.at(0), other = labels.at(other_row);
  if (!std::isfinite(as_label<double>(first)) || !std::isfinite(as_label<double>(other))) {
    require_finite(labels);
  }
  return is_less(other, first) ? std::pair(other, first) : std::pair(first, other);
}

}  // namespace metricore
