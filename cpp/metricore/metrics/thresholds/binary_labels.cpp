#include "metricore/metrics/thresholds/binary_labels.hpp"

#include <cmath>
#include <cstring>
#include <vector>

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/two_classes.hpp"

namespace metricore {
namespace {

/// Many classes must be whole numbers: anything else is a score passed by mistake.
template <class Label>
bool can_be_one_of_many(Label label) {
  if constexpr (std::is_floating_point_v<Label>) {
    return std::isfinite(label) && std::trunc(label) == label;
  }
  return true;
}

/// Packed booleans need no matching. False unless the rows start on a byte, within one chunk.
bool copy_bits(const Column& column, Count begin, Count count, std::uint64_t* bits) {
  const Chunk& chunk = column.chunk_of(begin);
  const Count first = chunk.first_bit + begin - chunk.first_row;
  if (first % 8 != 0 || begin + count > chunk.first_row + chunk.rows) return false;
  std::uint64_t& last = bits[(count - 1) / 64];
  last = 0;
  std::memcpy(bits, chunk.data + first / 8, ceil_div(count, 8));
  last &= ~std::uint64_t{0} >> (-count & 63);
  return true;
}

}  // namespace

bool BinaryLabels::read(Count begin, Count count, std::uint64_t* is_positive) const {
  if (column.type() == ElementType::bit && positive && as_label<double>(*positive) == 1 &&
      as_label<double>(negative) == 0 && copy_bits(column, begin, count, is_positive)) {
    return true;
  }
  return with_matcher(column.type(), [&]<class Label>(MatchLabels<Label> match) {
    Label buffer[kBlockRows];
    const Label* const values = column.read(begin, count, buffer);
    const bool all_known = match(values, count, as_label<Label>(positive.value_or(negative)),
                                 as_label<Label>(negative), is_positive);
    if (!positive) std::fill_n(is_positive, ceil_div(count, 64), 0);
    return all_known ||
           (others_are_negative && std::all_of(values, values + count, can_be_one_of_many<Label>));
  });
}

void BinaryLabels::require_valid() const {
  require_finite(column);
  with_matcher(column.type(), [&]<class Label>(MatchLabels<Label>) {
    std::vector<Label> seen;
    const BadRows beyond_two = find_bad_rows<Label>(column, [&](Label label) {
      if (std::ranges::count(seen, label) > 0) return false;
      if (seen.size() == 2) return true;
      seen.push_back(label);
      return false;
    });
    if (beyond_two.count == 0) return;
    find_bad_rows<Label>(column, [](Label label) {
      return !can_be_one_of_many(label);
    }).fail_if_any(column.name(), "continuous", "Pass class labels first, and scores second.");
    if (others_are_negative) return;
    beyond_two.fail_if_any(column.name(), "third-class",
                           "One score per row tells two classes apart: pass y_true == one class.");
  });
}

}  // namespace metricore
