// The dense linear algebra, against plain sums.

#include "factor/eigensystem.h"
#include "factor/product.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

// Sides on both sides of a vector and of a panel, and a depth of several panels.
TEST_CASE_TEMPLATE("products equal plain sums", Real, float, double) {
  using Matrix = Eigen::MatrixX<Real>;
  for (const Index side : {1, 16, 37}) {
    for (const Index depth : {0, 3, 400}) {
      const Matrix a = random_grid(side + 2, depth, 1).cast<Real>();
      const Matrix b = random_grid(depth, 11, 2).cast<Real>();
      const Matrix product = a.bottomRows(side).lazyProduct(b);
      const Matrix gram = a.lazyProduct(a.transpose());
      on_every_vector_target([&] {
        CHECK(product_of(a.bottomRows(side), b).isApprox(product));
        CHECK(product_of(b.transpose(), a.bottomRows(side).transpose())
                  .isApprox(product.transpose()));
        CHECK(gram_of(a.transpose()).isApprox(gram));
      });
    }
  }
}

TEST_CASE("an eigensystem is orthogonal and rebuilds its matrix") {
  for (const Index side : {1, 2, 37}) {
    const Eigen::MatrixXd random = random_grid(side, side, 1).cast<double>();
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(side, side);
    const Eigen::MatrixXd singular = 1e-200 * gram_of(random.topRows(1));
    const std::array<Eigen::MatrixXd, 4> matrices{random + random.transpose(), singular, identity,
                                                  0 * identity};
    on_every_vector_target([&] {
      for (const Eigen::MatrixXd& matrix : matrices) {
        const auto [values, vectors] = eigensystem_of(matrix);
        const Eigen::MatrixXd scaled = vectors * values.matrix().asDiagonal();
        CHECK(gram_of(vectors).isApprox(identity));
        CHECK((product_of(scaled, vectors.transpose()) - matrix).cwiseAbs().maxCoeff() <=
              1e-13 * matrix.cwiseAbs().maxCoeff());
      }
    });
  }
}

TEST_CASE("a transposed copy is whole at any size") {
  for (const Index rows : {1, 4, 11}) {
    const Grid from = random_grid(rows + 1, 9, 1);
    Grid to = Grid::Zero(10, rows);
    copy_transposed(from.bottomRows(rows), to.topRows(9));
    CHECK((to.topRows(9) == from.bottomRows(rows).transpose()).all());
    CHECK(to.row(9).isZero(0));
  }
}

}  // namespace
}  // namespace stemfill::test
