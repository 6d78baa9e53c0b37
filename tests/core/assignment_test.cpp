#include "core/assignment.h"

#include "core/indices.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("the assignment is as good as the best of all orders") {
  for (int seed = 0; seed < 30; ++seed) {
    const Eigen::ArrayXXd merit =
        random_grid(2 + seed % 4, 5 - seed % 3, seed).cast<double>() - 0.5;
    const auto total = [&](const auto& column_of) {
      double sum = 0;
      for (Index row = 0; row < merit.rows(); ++row) {
        if (column_of(row) < merit.cols()) sum += merit(row, column_of(row));
      }
      return sum;
    };
    std::vector<Index> order = indices_below(std::max(merit.rows(), merit.cols()));
    double best = -1e9;
    do {
      best = std::max(best, total([&](Index row) { return order[row]; }));
    } while (std::next_permutation(order.begin(), order.end()));
    const auto found = best_assignment(merit);
    CHECK(total([&](Index row) { return found[row].value_or(merit.cols()); }) ==
          doctest::Approx(best));
  }
}

}  // namespace
}  // namespace stemfill::test
