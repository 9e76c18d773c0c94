#include "bindings/columns.hpp"
#include "metricore/metrics/association/counts.hpp"
#include "metricore/primitives/groups.hpp"

namespace metricore::bindings {
namespace {

using BasketCounts = py::array_t<Count, py::array::c_style | py::array::forcecast>;

/// From Python's tuple of the starts, the items and the number of distinct items.
association::ItemLists item_lists_from(py::handle lists) {
  const auto parts = lists.cast<py::tuple>();
  return {column_from(parts[0], "baskets"), column_from(parts[1], "baskets"),
          parts[2].cast<Count>()};
}

BasketCounts basket_counts(const std::vector<Count>& counts) {
  return BasketCounts(std::ssize(counts), counts.data());
}

BasketCounts itemset_counts(py::handle baskets, const py::tuple& wanted) {
  const association::ItemLists itemsets = item_lists_from(wanted);
  const auto count_in = [&](const auto& source) {
    return basket_counts(without_gil([&] { return count_itemsets(source, itemsets); }));
  };
  if (py::isinstance<py::tuple>(baskets)) return count_in(item_lists_from(baskets));
  return count_in(matrix_from(baskets, "baskets"));
}

BasketCounts item_pair_counts(const py::tuple& lists, const BasketCounts& least) {
  const association::ItemLists baskets = item_lists_from(lists);
  const std::span<const Count> limits(least.data(), least.size());
  const auto pairs = without_gil([&] { return association::count_pairs(baskets, limits); });
  return BasketCounts({std::ssize(pairs), py::ssize_t{3}},
                      reinterpret_cast<const Count*>(pairs.data()));
}

/// The starts of the baskets, and their items.
py::tuple gather_baskets(py::handle basket_ids, py::handle item_codes) {
  const Column ids = column_from(basket_ids, "basket"), codes = column_from(item_codes, "item");
  require_same_length(ids, codes);
  BasketCounts items(codes.size());
  Count* const out = items.mutable_data();
  const std::vector<Count> starts = without_gil([&] {
    const Groups groups(ids);
    GroupedValues(groups, codes).copy_to(out);
    return groups.starts();
  });
  return py::make_tuple(basket_counts(starts), items);
}

}  // namespace

void register_association(py::module_ module) {
  module.def("count_itemsets", &itemset_counts);
  module.def("count_items", [](const py::tuple& lists) {
    const association::ItemLists baskets = item_lists_from(lists);
    return basket_counts(without_gil([&] { return count_items(baskets); }));
  });
  module.def("count_pairs", &item_pair_counts);
  module.def("gather_baskets", &gather_baskets);
}

}  // namespace metricore::bindings
