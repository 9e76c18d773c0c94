#include "metricore/primitives/label_codes.hpp"

#include <atomic>
#include <cstring>

#include "metricore/columns/checks.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

/// Which values of a window are present. The window grows as labels arrive.
class Presence {
 public:
  /// The smallest window that holds what was marked, or none before that.
  const std::optional<LabelWindow>& window() const { return window_; }

  /// Makes room for `more`, unless the window would then be wider than `limit`.
  bool widen(LabelWindow more, Count limit) {
    const LabelWindow wanted = window_ ? spanning(*window_, more) : more;
    if (width_of(wanted) > limit) return false;
    if (wanted.low < first_ || wanted.high >= first_ + std::ssize(flags_)) {
      const Count slack =
          width_of(wanted) / 2;  // Without this, sorted labels would take quadratic time.
      std::vector<std::uint8_t> flags(width_of(wanted) + 2 * slack);
      const Count first = wanted.low - slack;
      if (window_) std::copy_n(at(window_->low), width_of(*window_), &flags[window_->low - first]);
      flags_ = std::move(flags);
      first_ = first;
    }
    window_ = wanted;
    return true;
  }

  bool add_block(const Column& column, Count begin, Count count) {
    alignas(64) Code offsets[kBlockRows];
    if (!read_offsets(column, begin, count, kWidestWindow, offsets)) return false;
    const auto [low, high] = kernels<CodeKernels>().extremes(offsets, count);
    const LabelWindow block = {kWidestWindow.low + low, kWidestWindow.low + high};
    if (!widen(block, widest_table(column.size()))) return false;
    std::uint8_t* const flags = at(block.low);
    // With few classes, most blocks can hold nothing new.
    if (width_of(block) <= 4 * kBlockRows && !std::memchr(flags, 0, width_of(block))) return true;
    for (Count row = 0; row < count; ++row) flags[offsets[row] - low] = 1;
    return true;
  }

  bool merge(Presence& other, Count limit) {
    if (!other.window_) return true;
    if (!widen(*other.window_, limit)) return false;
    for (Code label = other.window_->low; label <= other.window_->high; ++label) {
      *at(label) |= *other.at(label);
    }
    return true;
  }

  std::vector<std::uint8_t> flags() { return {at(window_->low), at(window_->high) + 1}; }

 private:
  std::uint8_t* at(Code label) { return flags_.data() + (label - first_); }

  std::optional<LabelWindow> window_;
  Count first_ = 0;  // The label of the first flag.
  std::vector<std::uint8_t> flags_;
};

/// None unless the labels are whole numbers that lie close enough together.
std::optional<Presence> find_presence(const Column& column) {
  const ThreadPool pool(column.size());
  struct alignas(64) Share : Presence {};
  std::vector<Share> shares(pool.size());
  std::atomic<bool> fits = true;
  pool.run_spans(column.size(), 32 * kBlockRows, [&](Count first, Count end, int worker) {
    for (Count begin = first; begin < end && fits; begin += kBlockRows) {
      if (!shares[worker].add_block(column, begin, std::min(kBlockRows, end - begin))) fits = false;
    }
  });
  for (int worker = 1; worker < pool.size() && fits; ++worker) {
    fits = shares[0].merge(shares[worker], widest_table(column.size()));
  }
  return fits ? std::optional<Presence>(std::move(shares[0])) : std::nullopt;
}

}  // namespace

LabelCodes::LabelCodes(const Column& column) : column_(column) {
  if (column.size() == 0) return;
  if (std::optional<Presence> presence = find_presence(column)) {
    window_ = *presence->window();
    number_offsets(presence->flags());
    return;
  }
  index_.emplace();
  for (const LabelKey key : distinct_keys(column)) index_->insert(key);
  classes_ = static_cast<Code>(index_->keys().size());
}

void LabelCodes::number_offsets(const std::vector<std::uint8_t>& is_present) {
  classes_ = static_cast<Code>(std::ranges::count(is_present, 1));
  if (classes_ == width_of(window_)) return;
  code_at_.resize(is_present.size());  // Absent labels get code 0, which is safe to index with.
  position_of_.reserve(classes_);
  for (Code offset = 0; offset < width_of(window_); ++offset) {
    if (!is_present[offset]) continue;
    code_at_[offset] = static_cast<Code>(position_of_.size());
    position_of_.push_back(offset);
  }
}

Number LabelCodes::label(Code code) const {
  if (index_) return label_of(index_->keys()[code], column_.type());
  return std::int64_t{window_.low} + (position_of_.empty() ? code : position_of_[code]);
}

LabelCodes LabelCodes::renumbered(std::span<const Code> new_codes, Code classes) const {
  const auto is_valid = [classes](Code code) { return 0 <= code && code < classes; };
  if (std::ssize(new_codes) != classes_ || !std::ranges::all_of(new_codes, is_valid)) {
    fail("Each of the ", classes_, " labels of ", column_.name(), " needs a code below ", classes,
         ".");
  }
  bool changes = false;
  for (Code code = 0; code < classes_; ++code) changes |= new_codes[code] != code;
  LabelCodes result = *this;
  result.classes_ = classes;
  for (Code& code : result.code_at_) code = new_codes[code];
  if (changes && code_at_.empty()) result.code_at_.assign(new_codes.begin(), new_codes.end());
  return result;
}

Code* LabelCodes::read(Count begin, Count count, Code* codes) const {
  if (index_) {
    LabelKey keys[kBlockRows];
    read_keys(column_, begin, count, keys);
    Code signs = 0;
    for (Count row = 0; row < count; ++row) signs |= codes[row] = index_->find(keys[row]);
    if (signs < 0) fail_on_changed_input();
  } else if (!read_offsets(column_, begin, count, window_, codes)) {
    leave_window();
  }
  if (!code_at_.empty()) kernels<CodeKernels>().translate(codes, count, code_at_.data());
  return codes;
}

void LabelCodes::read(Count begin, Count count, std::uint64_t* bits) const {
  if (!read_bits(column_, begin, count, window_, bits)) leave_window();
}

void LabelCodes::leave_window() const {
  if (is_guess_) throw OutsideWindow{};
  fail_on_changed_input();
}

}  // namespace metricore
