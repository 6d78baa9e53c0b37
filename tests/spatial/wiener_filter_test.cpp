#include "spatial/wiener_filter.h"

#include <Eigen/LU>

#include "support/support.h"

namespace stemfill::test {
namespace {

constexpr Index kTestBins = 37;  // whole vectors and some lanes more

// Nearly of rank 1, as that of a panned source is.
SpatialCovariance random_covariance(int seed) {
  const Spectrogram direction = random_bins(kTestBins, 2, seed);
  CovarianceEstimator estimator(kTestBins);
  estimator.add(direction.col(0), direction.col(1), Signal::Ones(kTestBins));
  return estimator.estimate({.loading = 0.01F});
}

void check_posteriors(const WienerFilter::Shape& shape, const Grid& powers) {
  std::vector<SpatialCovariance> covariances;
  for (int source = 0; source < shape.sources; ++source)
    covariances.push_back(random_covariance(source));
  const Spectrogram mixture = random_bins(kTestBins, shape.channels, 9);
  WienerFilter filter(shape, covariances);
  for (Index channel = 0; channel < shape.channels; ++channel)
    filter.mixture(channel) = mixture.col(channel);
  for (Index source = 0; source < shape.sources; ++source)
    filter.power(source) = powers.col(source);
  filter.apply();

  // Rounding is magnified by the condition number, which is at most 2 / loading.
  constexpr double kTolerance = 200 * 4 * std::numeric_limits<float>::epsilon();
  for (Index bin = 0; bin < kTestBins; ++bin) {
    const auto prior = [&](Index source) -> Eigen::MatrixXcd {
      const double power = powers(bin, source);
      if (shape.channels == 1) return Eigen::MatrixXcd::Constant(1, 1, power);
      return power * covariances[source].at(bin).cast<std::complex<double>>();
    };
    Eigen::MatrixXcd sum = prior(0);
    for (Index source = 1; source < shape.sources; ++source) sum += prior(source);
    const Eigen::MatrixXcd x = mixture.row(bin).transpose().cast<std::complex<double>>();
    for (Index source = 0; source < shape.wanted; ++source) {
      const Eigen::MatrixXcd gain = prior(source) * sum.inverse();
      const Eigen::MatrixXcd mean = gain * x;
      const Eigen::MatrixXcd covariance = prior(source) - gain * prior(source);
      for (Index channel = 0; channel < shape.channels; ++channel) {
        const std::complex<double> found = filter.mean(source, channel)[bin];
        CHECK(std::abs(found - mean(channel, 0)) <= kTolerance * gain.norm() * x.norm());
        if (!shape.with_variances) continue;
        const double variance = covariance(channel, channel).real();
        CHECK(std::abs(filter.variance(source, channel)[bin] - variance) <=
              kTolerance * (variance + powers(bin, source) / 200));
      }
    }
  }
}

TEST_CASE("the Wiener filter gives the Gaussian posterior, on every vector target") {
  const Grid powers = (-12 * random_grid(kTestBins, 3, 1)).exp();  // up to 52 dB apart
  on_every_vector_target([&] {
    for (const Index channels : {1, 2}) {
      check_posteriors({kTestBins, channels, 3}, powers);
      for (const float level : {1e-22F, 1.0F, 1e25F}) {
        check_posteriors({kTestBins, channels, 3, 2, true}, level * powers);
      }
    }
  });
}

TEST_CASE("the Wiener filter shares a bin equally among sources without power") {
  const std::vector covariances(2, SpatialCovariance(kTestBins));
  WienerFilter filter({kTestBins, 2, 2, 2, true}, covariances);
  for (const Index n : {0, 1}) {
    filter.mixture(n) = Complex(2, 4);
    filter.power(n) = 0;
  }
  filter.apply();
  CHECK((filter.mean(1, 0) - Complex(1, 2)).abs().maxCoeff() < 1e-6);
  CHECK((filter.variance(1, 0) < 1e-30).all());
}

TEST_CASE("a spatial covariance is the weighted, smoothed and loaded sum of outer products") {
  constexpr Index kFrames = 5;
  const Spectrogram left = random_bins(kTestBins, kFrames, 1);
  const Spectrogram right = random_bins(kTestBins, kFrames, 2);
  const Grid weights = random_grid(kTestBins, kFrames, 3);
  std::vector halves(2, CovarianceEstimator(kTestBins));
  std::vector<Eigen::Matrix2cd> sums(kTestBins, Eigen::Matrix2cd::Zero());
  for (Index frame = 0; frame < kFrames; ++frame) {
    halves[frame % 2].add(left.col(frame), right.col(frame), weights.col(frame));
    for (Index bin = 0; bin < kTestBins; ++bin) {
      const Eigen::Vector2cd x(left(bin, frame), right(bin, frame));
      sums[bin] += static_cast<double>(weights(bin, frame)) * x * x.adjoint();
    }
  }
  halves[0].add(halves[1]);
  const SpatialCovariance found = halves[0].estimate({{1, 0.5F, 0.25F}, 0.5F, 0.1F});
  for (Index bin = 0; bin < kTestBins; ++bin) {
    Eigen::Matrix2cd sum = Eigen::Matrix2cd::Zero();
    for (Index near = std::max<Index>(bin - 2, 0); near < std::min(bin + 3, kTestBins); ++near) {
      sum += std::pow(0.5, std::abs(near - bin)) * sums[near] / std::sqrt(sums[near].trace());
    }
    const Eigen::Matrix2cd expected = 1.8 * sum / sum.trace() + 0.1 * Eigen::Matrix2cd::Identity();
    CHECK((found.at(bin).cast<std::complex<double>>() - expected).norm() < 1e-5);
  }
  CHECK(CovarianceEstimator(3).estimate({}).at(1).isIdentity());
}

}  // namespace
}  // namespace stemfill::test
