#include "metricore/metrics/regression/errors.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

TEST_CASE("an error about input carries its fault, count, row and column") {
  const Values good(6, 1), bad = {1, 1, 1, NAN, NAN, 1};
  try {
    regression::mean_losses({matrix(good, 2), matrix(bad, 2), {}}, {RegressionLoss::squared});
    FAIL("nothing was thrown");
  } catch (const InputError& error) {
    CHECK_EQ(error.argument, "values");
    CHECK_EQ(error.fault, "NaN");
    CHECK_UNARY(error.count == 2);
    CHECK_UNARY(error.rows == std::vector<Count>{1});
    CHECK_UNARY(error.column == 1);
  }
}

TEST_CASE("weights that are all zero have an error of their own") {
  const Values ones(3, 1), zeros(3, 0);
  const regression::Targets targets(column(ones), column(ones), column(zeros));
  CHECK_THROWS_AS(regression::mean_losses(targets, {RegressionLoss::absolute}), ZeroWeightsError);
}

}  // namespace
}  // namespace metricore::tests
