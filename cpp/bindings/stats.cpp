#include "bindings/columns.hpp"
#include "metricore/primitives/moments.hpp"

namespace metricore::bindings {
namespace {

void register_moments(py::module_& module) {
  const auto make = [](double weight, double mean, double remainder, double squares) {
    return Moments{weight, {mean, remainder}, squares};
  };
  py::class_<Moments>(module, "Moments")
      .def(py::init(make))
      .def_readonly("weight", &Moments::weight)
      .def_readonly("squares", &Moments::squares)
      .def_property_readonly("mean", [](const Moments& self) { return self.mean.rounded; })
      .def("mean_minus",
           [](const Moments& self, const Moments& other) { return self.mean - other.mean; })
      .def("__add__",
           [](Moments self, const Moments& other) {
             self.merge(other);
             return self;
           })
      .def("__reduce__", [](const Moments& self) {
        return py::make_tuple(
            py::type::of<Moments>(),
            py::make_tuple(self.weight, self.mean.rounded, self.mean.remainder, self.squares));
      });

  module.def("moments", [](py::handle values, std::string_view name, py::handle sample_weight) {
    const Column column = column_from(values, name);
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    return without_gil([&] { return moments_of(column, weights); });
  });
  module.def("difference_moments", [](py::handle a, py::handle b, py::handle sample_weight) {
    const Variable difference(column_from(a, "a"), column_from(b, "b"));
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    return without_gil([&] { return moments_of(difference, weights); });
  });
  module.def("joint_moments", [](py::handle x, py::handle y, py::handle sample_weight) {
    const Column first = column_from(x, "x"), second = column_from(y, "y");
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    const auto joint = without_gil([&] { return joint_moments_of(first, second, weights); });
    return std::tuple(joint.first, joint.second, joint.products);
  });
}

}  // namespace

void register_stats(py::module_ module) { register_moments(module); }

}  // namespace metricore::bindings
