#include "metricore/thresholds/binary_labels.hpp"

#include <cmath>
#include <cstring>
#include <vector>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/label_bits.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

/// Calls `body(match)` with the kernel whose label type keeps all values of `type` apart.
template <class Body>
auto with_matcher(ElementType type, const Body& body) {
  const LabelBitKernels& table = kernels<LabelBitKernels>();
  if (type == ElementType::float64) return body(table.match_double);
  if (is_floating(type)) return body(table.match_float);
  if (size_of(type) == 8) return body(table.match_int64);
  return size_of(type) == 1 ? body(table.match_int8) : body(table.match_int32);
}

template <class Label>
Label as_label(const Number& number) {
  return std::visit([](auto value) { return static_cast<Label>(value); }, number);
}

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
    }).refuse_any(column.name(), "continuous", "Pass class labels first, and scores second.");
    if (others_are_negative) return;
    beyond_two.refuse_any(column.name(), "third-class",
                          "One score per row tells two classes apart: pass y_true == one class.");
  });
}

}  // namespace metricore
