#include <Eigen/Cholesky>

#include "factor/matrix/neighbours_kernel.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("the nearest places are those that sorting finds, also among ties") {
  for (const Index size : {1, 16, 37, 500}) {
    const Eigen::ArrayXf spread = random_grid(size, 1, 1).pow(8) - 0.1F;
    for (const Eigen::ArrayXf& distances :
         {spread, (4 * spread).round().eval(), (0 * spread).eval()}) {
      std::vector<float> sorted(distances.begin(), distances.end());
      std::ranges::sort(sorted);
      sorted.resize(std::min<Index>(size, 20));
      on_every_vector_target([&] {
        std::vector<int> places = nearest_places({distances.data(), distances.data() + size}, 20);
        std::ranges::sort(places);
        CHECK(std::ranges::adjacent_find(places) == places.end());
        std::vector<float> found;
        for (const int place : places) found.push_back(distances[place]);
        std::ranges::sort(found);
        CHECK(found == sorted);
      });
    }
  }
}

TEST_CASE("neighbours mix as the normal equations say, whether rows or neighbours are fewer") {
  constexpr Ridges kRidges{0.01F, 0.1F, 1};
  const Grid columns = random_grid(3 * kRowGroup, 80, 1);
  const Grid draw = random_grid(columns.rows(), 1, 2);
  const Grid weights = (draw < 0.3F).select(0, draw);
  for (const int count : {1, 16, 21, 79}) {
    std::vector<int> neighbours;
    for (int k = count; k > 0; --k) neighbours.push_back(k);
    const Eigen::ArrayXXd near = columns(Eigen::indexing::all, neighbours).cast<double>();
    const Eigen::MatrixXd d = (near.colwise() - columns.col(0).cast<double>()).colwise() *
                              weights.col(0).cast<double>().sqrt();
    Eigen::MatrixXd expected(columns.rows(), kRidges.size());
    for (Index n = 0; n < expected.cols(); ++n) {
      Eigen::MatrixXd gram = d.transpose().lazyProduct(d);
      gram.diagonal() *= 1 + kRidges[n];
      const Eigen::VectorXd shares = gram.ldlt().solve(Eigen::VectorXd::Ones(count));
      expected.col(n) = near.matrix().lazyProduct(shares) / shares.sum();
    }
    on_every_vector_target([&] {
      Eigen::MatrixXf mixes = Eigen::MatrixXf::Zero(columns.rows(), kRidges.size());
      mix_neighbours({columns.data(), columns.rows(), neighbours, columns.data(), weights.data()},
                     kRidges, mixes.data());
      CHECK(mixes.cast<double>().isApprox(expected, 1e-3));
    });
  }
}

}  // namespace
}  // namespace stemfill::test
