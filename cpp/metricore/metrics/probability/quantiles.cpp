// Selection without sorting. One pass weighs the cells of a grid, which tells the cell of each
// border. A second copies out the rows of just those cells, and each of them is then narrowed down
// in the same way. Weights become integers first, so the order of the rows cannot move a border.

#include "metricore/metrics/probability/quantiles.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "metricore/kernels/probability/bins.hpp"
#include "metricore/metrics/probability/predictions.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

// Unsigned, so that weights that grow during the call only make the sums wrap around.
using Units = std::uint64_t;

constexpr Count kTaskRows = 32 * kBlockRows;
constexpr std::size_t kShortEnoughToSort = 64;

/// Finding a border means finding the first value at which the weight so far reaches `rank`.
struct Border {
  Units rank;
  double value = 0;
};

struct Entry {
  std::uint64_t key;  // The bits of a probability, which sort as it does.
  Units weight;
};

std::uint64_t key_of(double probability) {
  return std::bit_cast<std::uint64_t>(probability + 0.0);  // Adding turns -0.0 into 0.0.
}

/// The shift that divides a range of keys into `cells` cells, give or take a factor of two.
int shift_for(std::uint64_t range, Count cells) { return std::bit_width(range / 2 / cells); }

/// Which cells hold borders. Those are numbered in order, as groups.
struct Groups {
  static constexpr std::int32_t kNone = -1;

  /// Makes each border's rank count from the start of its own cell.
  Groups(std::span<const Units> cell_weights, std::span<Border> all)
      : of_cell(cell_weights.size(), kNone) {
    Units below = 0;
    for (std::size_t cell = 0; cell < cell_weights.size(); below += cell_weights[cell++]) {
      std::size_t inside = 0;
      while (inside < all.size() && all[inside].rank <= below + cell_weights[cell]) {
        all[inside++].rank -= below;
      }
      if (inside == 0) continue;
      of_cell[cell] = static_cast<std::int32_t>(borders.size());
      borders.push_back(all.first(inside));
      all = all.subspan(inside);
    }
  }

  std::vector<std::int32_t> of_cell;
  std::vector<std::span<Border>> borders;
};

void select_by_sorting(std::vector<Entry>& entries, std::span<Border> borders) {
  std::ranges::sort(entries, {}, &Entry::key);
  auto entry = entries.begin();
  Units below = 0;
  for (Border& border : borders) {
    while (below + entry->weight < border.rank && entry + 1 != entries.end()) {
      below += entry++->weight;
    }
    border.value = std::bit_cast<double>(entry->key);
  }
}

/// Each level spreads the range of keys over many cells, so it cannot go deep.
void select(std::vector<Entry> entries, std::span<Border> borders) {
  if (entries.empty()) fail_on_changed_input();
  const auto [low, high] = std::ranges::minmax(entries, {}, &Entry::key);
  if (low.key == high.key) entries.resize(1);
  if (entries.size() <= kShortEnoughToSort) return select_by_sorting(entries, borders);

  const int shift = shift_for(high.key - low.key, std::min<Count>(2048, std::ssize(entries)));
  const auto cell_of = [first = low.key, shift](Entry entry) {
    return (entry.key - first) >> shift;
  };
  std::vector<Units> cell_weights(cell_of(high) + 1);
  for (const Entry entry : entries) cell_weights[cell_of(entry)] += entry.weight;

  const Groups groups(cell_weights, borders);
  std::vector<std::vector<Entry>> members(groups.borders.size());
  for (const Entry entry : entries) {
    const std::int32_t group = groups.of_cell[cell_of(entry)];
    if (group != Groups::kNone) members[group].push_back(entry);
  }
  for (std::size_t group = 0; group < members.size(); ++group) {
    select(std::move(members[group]), groups.borders[group]);
  }
}

/// About `cells` cells over the bulk of a sample. A poor fit costs time, but changes no result.
Grid fit_grid(const Column& probabilities, Count cells) {
  const Count rows = probabilities.size(), size = std::min<Count>(256, ceil_div(rows, 16));
  std::vector<double> sample(size);
  for (Count index = 0; index < size; ++index) {
    double value;
    value = *probabilities.read(rows / size * index, 1, &value);
    sample[index] = value > 0x1p-1000 ? std::min(value, 1.0) : 0x1p-1000;
  }
  std::ranges::sort(sample);
  const double high = sample[size - 1 - size / 128];
  const double low = std::max(sample[size / 128], high * 0x1p-24);
  return {low, high, shift_for(key_of(high) - key_of(low), cells)};
}

/// The rows with their cells in a grid, and their weights as integers.
class GridRows {
 public:
  GridRows(const Column& probabilities, const std::optional<Column>& weights, double total_weight,
           Count cells)
      : probabilities_(probabilities),
        weights_(weights),
        // A power of two keeps integer weights exact. This one's square, which a double may not
        // hold, brings the total to between 2^60 and 2^62.
        scale_(std::ldexp(1.0, (61 - std::ilogb(total_weight)) >> 1)),
        grid_(fit_grid(probabilities, cells)),
        pool_(probabilities.size()) {}

  const ThreadPool& pool() const { return pool_; }
  Count cells() const { return ((key_of(grid_.high) - key_of(grid_.low)) >> grid_.shift) + 1; }

  /// Calls `visitor_for(worker)(cell, probability, weight)` for every row, from several threads.
  void for_each(const auto& visitor_for) const {
    pool_.run_spans(probabilities_.size(), kTaskRows, [&](Count begin, Count end, int worker) {
      for (; begin < end; begin += kBlockRows) {
        visit_block(begin, std::min(kBlockRows, end - begin), visitor_for(worker));
      }
    });
  }

 private:
  void visit_block(Count begin, Count count, const auto visit) const {
    const BinKernels& kernel = kernels<BinKernels>();
    alignas(64) double buffer[kBlockRows], weight_buffer[kBlockRows];
    alignas(64) std::int32_t cells[kBlockRows];
    const double* values = probabilities_.read(begin, count, buffer);
    require_probabilities(kernel.find_cells(values, count, grid_, cells), probabilities_);
    if (weights_) {
      alignas(64) std::int64_t units[kBlockRows];
      kernel.to_units(weights_->read(begin, count, weight_buffer), count, scale_, units);
      for (Count row = 0; row < count; ++row) visit(cells[row], values[row], units[row]);
    } else {
      for (Count row = 0; row < count; ++row) visit(cells[row], values[row], Units{1});
    }
  }

  const Column& probabilities_;
  const std::optional<Column>& weights_;
  double scale_;
  Grid grid_;
  ThreadPool pool_;
};

std::vector<Units> weigh_cells(const GridRows& rows) {
  std::vector<std::vector<Units>> shares(rows.pool().size(), std::vector<Units>(rows.cells()));
  rows.for_each([&](int worker) {
    return [own = shares[worker].data()](int cell, double, Units weight) { own[cell] += weight; };
  });
  for (const std::vector<Units>& share : std::span(shares).subspan(1)) {
    std::ranges::transform(shares[0], share, shares[0].begin(), std::plus{});
  }
  return std::move(shares[0]);
}

/// Weights such as 0.1 have been rounded, and may fall just short of a border that they should
/// reach. Whole weights leave the low bits of their units free, and need no such slack.
std::vector<Border> evenly_ranked(const std::vector<Units>& cell_weights, Count parts) {
  const Units total = std::reduce(cell_weights.begin(), cell_weights.end());
  const bool is_rounded = std::ranges::any_of(cell_weights, [](Units sum) { return sum % 65'536; });
  const Units slack = is_rounded ? total >> 40 : 0;
  std::vector<Border> borders;
  for (Count part = 1; part < parts; ++part) {
    const WideCount rank = (static_cast<WideCount>(total) * part + parts - 1) / parts;
    borders.push_back({static_cast<Units>(rank) - slack});
  }
  return borders;
}

void select_in_groups(const GridRows& rows, const Groups& groups) {
  using Members = std::vector<std::vector<Entry>>;
  const Count group_count = std::ssize(groups.borders);
  std::vector<Members> shares(rows.pool().size(), Members(group_count));
  rows.for_each([&](int worker) {
    return [group_of = groups.of_cell.data(), members = shares[worker].data()](
               int cell, double probability, Units weight) {
      if (group_of[cell] == Groups::kNone) return;
      std::vector<Entry>& entries = members[group_of[cell]];
      const Entry entry{key_of(probability), weight};
      // A cell that holds a great many rows usually holds one value, which needs only one entry.
      if (!entries.empty() && entries.back().key == entry.key) {
        entries.back().weight += weight;
      } else {
        entries.push_back(entry);
      }
    };
  });
  rows.pool().run(group_count, [&](Count group, int) {
    std::vector<Entry> entries = std::move(shares[0][group]);
    for (const Members& share : std::span(shares).subspan(1)) {
      entries.insert(entries.end(), share[group].begin(), share[group].end());
    }
    select(std::move(entries), groups.borders[group]);
  });
}

}  // namespace

std::vector<double> quantile_borders(const Column& probabilities,
                                     const std::optional<Column>& weights, double total_weight,
                                     Count parts) {
  if (parts == 1) return {};
  // With many cells to each border, few rows have to be copied.
  const Count cells = std::min(std::clamp<Count>(64 * parts, 4096, 1 << 18), probabilities.size());
  const GridRows rows(probabilities, weights, total_weight, cells);
  const std::vector<Units> cell_weights = weigh_cells(rows);
  std::vector<Border> borders = evenly_ranked(cell_weights, parts);
  select_in_groups(rows, Groups(cell_weights, borders));

  std::vector<double> values;
  for (const Border& border : borders) values.push_back(border.value);
  return values;
}

}  // namespace metricore
