#include "stemfill/factor/psdtf.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "factor/psdtf_pass.h"
#include "factor/riccati.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

Eigen::MatrixXd gaussian_matrix(Index rows, Index columns, int seed) {
  Random random(seed);
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return random.normal(); });
}

Eigen::MatrixXd covariance_of_rank(Index side, Index rank, double loading, int seed) {
  const Eigen::MatrixXd root = gaussian_matrix(side, rank, seed);
  return root * root.transpose() / rank + loading * Eigen::MatrixXd::Identity(side, side);
}

double relative_error(const Eigen::MatrixXd& found, const Eigen::MatrixXd& expected) {
  return (found - expected).norm() / expected.norm();
}

// Two sources with the same flat variances, so that no mask can part them, in different subspaces.
struct SubspaceMixture {
  static constexpr Index kSide = 20;
  static constexpr Index kFrames = 300;
  Grid activations = random_grid(2, kFrames, 1).pow(6) + 1e-6F;
  std::vector<Grid> sources;

  SubspaceMixture() {
    for (int k = 0; k < 2; ++k) {
      const Eigen::MatrixXd frames =
          gaussian_matrix(kSide, 4, k) * gaussian_matrix(4, kFrames, 9 + k) +
          0.1 * gaussian_matrix(kSide, kFrames, 5 + k);
      sources.emplace_back(frames.cast<float>().array().rowwise() * activations.row(k).sqrt() / 2);
    }
  }
  [[nodiscard]] Psdtf::Blocks data() const { return {sources[0] + sources[1]}; }
  [[nodiscard]] static Psdtf model(const PsdtfOptions& options) {
    return {{std::vector<Eigen::MatrixXf>(2, Eigen::MatrixXf::Identity(kSide, kSide))}, options};
  }
  [[nodiscard]] double snr_with(const Psdtf& psdtf) const {
    const auto parts = psdtf.split(data(), activations, {0, 1}, 2);
    CHECK(snr(data()[0].cast<double>(), (parts[0][0] + parts[1][0]).cast<double>()) > 120);
    return snr(sources[0].cast<double>(), parts[0][0].cast<double>());
  }
};

}  // namespace

TEST_CASE("a PSDTF pass matches Cholesky in double precision on every vector target") {
  constexpr Index kFrames = 19;  // two runs
  // Coordinates are correlated within groups. Those of 7 straddle tiles, and leave others zero.
  for (const auto& sizes : {std::pair<Index, Index>{1, 1}, {16, 16}, {37, 37}, {53, 7}}) {
    const Index side = sizes.first;
    const Index group = sizes.second;
    CAPTURE(side);
    std::vector<Eigen::MatrixXf> bases(3, Eigen::MatrixXf::Zero(side, side));
    for (int k = 0; k < 3; ++k) {
      for (Index at = 0; at < side; at += group) {
        const Index size = std::min(group, side - at);
        bases[k].block(at, at, size, size) = covariance_of_rank(size, 5, 1e-2, k).cast<float>();
      }
    }
    const Grid data = gaussian_matrix(side, kFrames, 7).cast<float>();
    Grid shares = random_grid(3, kFrames, 8);
    shares.rowwise() /= shares.colwise().sum().eval();

    Eigen::MatrixXd solutions(side, kFrames);
    Eigen::MatrixXd traces(3, kFrames);
    Eigen::ArrayXd log_determinants(kFrames);
    Eigen::MatrixXd last_sum = Eigen::MatrixXd::Zero(side, side);
    for (Index n = 0; n < kFrames; ++n) {
      Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(side, side);
      for (int k = 0; k < 3; ++k) covariance += shares(k, n) * bases[k].cast<double>();
      const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
      const Eigen::MatrixXd inverse = cholesky.solve(Eigen::MatrixXd::Identity(side, side));
      solutions.col(n) = inverse * data.col(n).matrix().cast<double>();
      for (int k = 0; k < 3; ++k)
        traces(k, n) = bases[k].cast<double>().cwiseProduct(inverse).sum();
      log_determinants[n] = 2 * cholesky.matrixLLT().diagonal().array().log().sum();
      last_sum += shares(2, n) * inverse;
    }

    on_every_vector_target([&] {
      constexpr double kTolerance = 2e-4;  // a condition number near 1000, times float's epsilon
      const PsdtfPass pass = run_psdtf_pass(bases, data, shares, PsdtfUpdate::kBoth);
      CHECK(relative_error(pass.solutions.cast<double>(), solutions) < kTolerance);
      CHECK(relative_error(pass.traces.cast<double>(), traces) < kTolerance);
      CHECK(relative_error(pass.inverse_sums[2], last_sum) < kTolerance);
      CHECK((pass.log_determinants - log_determinants).abs().maxCoeff() < 10 * kTolerance);
      const PsdtfPass last = run_psdtf_pass(bases, data, shares, PsdtfUpdate::kNothing);
      CHECK(relative_error(last.solutions.cast<double>(), solutions) < kTolerance);
      CHECK((last.log_determinants - log_determinants).abs().maxCoeff() < 10 * kTolerance);
    });
  }
}

TEST_CASE("solve_riccati solves its equation, or declines") {
  const Eigen::MatrixXd a = covariance_of_rank(75, 75, 0.1, 1);
  const Eigen::MatrixXd w = covariance_of_rank(75, 75, 0.1, 2);
  const Eigen::MatrixXd b = covariance_of_rank(75, 3, 0, 3);
  const Eigen::MatrixXd x = solve_riccati(a, w, b).value_or(w);
  CHECK(relative_error(x * a * x, w * b * w) < 1e-10);
  CHECK((x + 1e-9 * a).llt().info() ==
        Eigen::Success);  // of the equation's roots, the positive one
  CHECK_FALSE(solve_riccati(-a, w, b).has_value());
}

TEST_CASE("PSDTF lowers its cost and parts sources that no mask can") {
  const SubspaceMixture mixture;
  PsdtfOptions options;
  SUBCASE("Gaussian") {}
  SUBCASE("Student's t") { options.degrees_of_freedom = 5; }
  SUBCASE("with free activations") { options.free_activations = true; }
  const double masked = mixture.snr_with(SubspaceMixture::model({}));
  Psdtf model = SubspaceMixture::model(options);
  const std::vector<double> costs = model.fit(mixture.data(), mixture.activations);
  REQUIRE(std::ssize(costs) == options.iterations);
  CHECK(std::ranges::is_sorted(costs, [](double a, double b) { return a > b + 1e-3; }));
  CHECK(mixture.snr_with(model) > masked + 10);
}

TEST_CASE("PSDTF with blocks of one coordinate takes the Itakura-Saito step") {
  const Grid data = gaussian_matrix(1, 50, 1).cast<float>();
  const Grid activations = random_grid(2, 50, 2);
  PsdtfOptions options;
  options.iterations = 1;
  Psdtf model({{Eigen::MatrixXf::Constant(1, 1, 2), Eigen::MatrixXf::Constant(1, 1, 3)}}, options);
  model.fit({data}, activations);
  const Grid y = 2 * activations.row(0) + 3 * activations.row(1);
  const float step = std::sqrt((activations.row(0) * data.square() / y.square()).sum() /
                               (activations.row(0) / y).sum());
  CHECK(model.bases()[0][0](0, 0) == doctest::Approx(2 * step).epsilon(1e-3));
}

TEST_CASE("PSDTF stops at its tolerance, and learns nothing from silence") {
  const SubspaceMixture mixture;
  PsdtfOptions options;
  options.iterations = 100;
  options.tolerance = 1e-3;
  Psdtf model = SubspaceMixture::model(options);
  CHECK(model.fit({0 * mixture.sources[0]}, mixture.activations).empty());
  const std::size_t iterations = model.fit(mixture.data(), mixture.activations).size();
  CHECK(iterations > 5);
  CHECK(iterations < 50);
}

}  // namespace stemfill::test
