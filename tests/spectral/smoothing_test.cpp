#include "spectral/smoothing.h"

#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("smoothing spreads a point by its weights and keeps a constant") {
  Grid point = Grid::Zero(5, 4);
  point(2, 1) = 12;
  const Grid spread = smoothed(point, {2, 1}, {1, 1});
  CHECK(spread(2, 0) == doctest::Approx(2));
  CHECK(spread(3, 2) == doctest::Approx(1));
  CHECK(spread(4, 1) == 0);
  CHECK((smoothed(Grid::Ones(2, 1), {1, 0.5F, 0.2F}, {1, 1}) - 1).abs().maxCoeff() < 1e-6);
}

}  // namespace
}  // namespace stemfill::test
