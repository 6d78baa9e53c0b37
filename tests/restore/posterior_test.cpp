// The parts of posterior completion, each against its equation or an invariant.

#include <Eigen/LU>

#include "restore/complete/mask_likelihood.h"
#include "restore/complete/prior_kernel.h"
#include "restore/complete/subbands.h"
#include "spatial/covariance.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

std::vector<Complex*> columns_of(Spectrogram& values) {
  std::vector<Complex*> columns(values.cols());
  for (Index n = 0; n < values.cols(); ++n) columns[n] = &values(0, n);
  return columns;
}

void check_prior(Index channels, Index stems) {
  constexpr Index kBins = 19;
  const Grid powers = random_grid(kBins, stems, 1) + 0.05F;
  std::vector<SpatialCovariance> covariances;
  std::vector<const float*> entries;
  for (int stem = 0; stem < stems; ++stem) {
    const Spectrogram frame = random_bins(kBins, 2, 10 + stem);
    CovarianceEstimator estimator(kBins);
    estimator.add(frame.col(0), frame.col(1), Signal::Ones(kBins));
    entries.push_back(
        covariances.emplace_back(estimator.estimate({.loading = 0.2F})).entries().data());
  }
  const Spectrogram given = random_bins(kBins, (stems - 1) * channels, 2);
  const Spectrogram mixture = random_bins(kBins, channels, 3);
  Spectrogram values = given;
  const std::vector<Complex*> columns = columns_of(values);
  const PriorFrame frame{kBins, channels, stems, powers.data(), entries.data(), columns.data()};

  apply_prior_precision(frame, mixture.data());
  for (Index bin = 0; bin < kBins; ++bin) {
    const auto whitened = [&](Index stem, const Eigen::VectorXcf& value) -> Eigen::VectorXcf {
      if (channels == 1) return value / powers(bin, stem);
      return covariances[stem].at(bin).inverse() * value / powers(bin, stem);
    };
    const Eigen::MatrixXcf own = given.row(bin).reshaped(channels, stems - 1);
    const Eigen::VectorXcf last = mixture.row(bin).matrix().transpose() - own.rowwise().sum();
    for (Index stem = 0; stem + 1 < stems; ++stem) {
      const Eigen::VectorXcf found = values.row(bin).segment(stem * channels, channels);
      CHECK(found.isApprox(whitened(stem, own.col(stem)) - whitened(stems - 1, last), 1e-4F));
    }
  }
  values = given;
  apply_prior_precision(frame, nullptr);
  apply_prior_covariance(frame);
  CHECK(values.isApprox(given, 1e-4F));
}

TEST_CASE("the prior's gradient is that of its equation, and its covariance undoes its precision") {
  on_every_vector_target([] {
    for (const Index channels : {1, 2}) {
      for (const Index stems : {2, 4}) check_prior(channels, stems);
    }
  });
}

TEST_CASE("the likelihood's gradient gives its slope along any line") {
  constexpr Index kLength = 3000;
  const StftSettings grid{Window::kHann, 100, 25, 0, false, 28};
  on_every_vector_target([&] {
    for (const Index stems : {2, 3}) {
      std::vector<MaskBits> bits;
      for (const int channel : {0, 1}) {
        Grid confidence = random_grid(grid.bins(), grid.frames(kLength), channel);
        // The first and last bins are real, and count half in the transpose.
        confidence.topRows(1) = confidence.bottomRows(1) = 0;
        bits.push_back({(static_cast<float>(stems) *
                         random_grid(grid.bins(), grid.frames(kLength), 5 + channel))
                            .floor(),
                        confidence, Signal::LinSpaced(stems, -0.3F, 0.3F)});
      }
      const auto signals = [&](Index count, int seed) -> Grid {
        return noise(kLength, 2 * count, seed).cast<float>();
      };
      MaskLikelihood likelihood(grid, signals(1, 1), stems, bits, PowerFloor(signals(1, 1), 8000));
      likelihood.begin(signals(stems - 1, 2), signals(stems == 2 ? 1 : stems, 3), 0.1F);
      const Grid direction = signals(stems - 1, 4);
      likelihood.aim(direction);
      const double ahead = likelihood.derivatives(0.3F).first;
      likelihood.move(0.3F);
      CHECK((likelihood.gradient() * direction).sum() == doctest::Approx(ahead).epsilon(1e-3));
    }
  });
}

TEST_CASE("subbands join to the signal that they were split from, and have its spectrogram") {
  const Grid signal = noise(50000, 1, 1).cast<float>();
  for (const StftSettings& grid : {StftSettings{Window::kBlackman, 4096, 2048, -77},
                                   {Window::kHann, 1764, 441},
                                   {Window::kHann, 256, 64},
                                   {Window::kHann, 1001, 143}}) {
    INFO(grid.describe());
    const Subbands subbands(grid, signal.rows(), 44100);
    REQUIRE(subbands.bands().size() > 1);
    const std::vector<Grid> parts = subbands.split(signal);
    CHECK(snr(signal.cast<double>(), subbands.join(parts).cast<double>()) > 35);

    const Grid whole = Stft(grid, signal.rows()).forward(signal).abs();
    for (std::size_t n = 0; n < parts.size(); ++n) {
      const Subband& band = subbands.bands()[n];
      const Grid own = Stft(band.grid, parts[n].rows()).forward(parts[n]).abs();
      const Index rows = band.core.size() - 4;
      CHECK(snr(whole.block(band.core.start, 4, rows, 10).cast<double>(),
                own.block(band.core.start - band.bins.start, 4, rows, 10).cast<double>()) > 30);
    }
  }
}

}  // namespace
}  // namespace stemfill::test
