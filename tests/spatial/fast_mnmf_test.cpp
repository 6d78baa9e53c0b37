#include "spatial/fast_mnmf.h"

#include <Eigen/LU>

#include "support/support.h"

namespace stemfill::test {
namespace {

constexpr Index kMnmfBins = 16;
constexpr Index kMnmfFrames = 13;

std::vector<Spectrogram> random_channels(int channels) {
  std::vector<Spectrogram> values(channels);
  for (int m = 0; m < channels; ++m) values[m] = 2 * random_bins(kMnmfBins, kMnmfFrames, m);
  return values;
}

FastMnmf random_model(Index channels, Index sources, Index rank, std::optional<float> nu) {
  Spectrogram diagonaliser = random_bins(kMnmfBins, channels * channels, 20) / 2;
  for (Index m = 0; m < channels; ++m) diagonaliser.col(m * channels + m) += 1;
  return {diagonaliser,
          random_grid(kMnmfBins, sources * channels, 21),
          random_grid(kMnmfBins, sources * rank, 22),
          random_grid(rank, sources * kMnmfFrames, 23) / static_cast<float>(rank),
          random_grid(kMnmfBins, 1, 24),
          1e-3F,
          nu};
}

// The equations of fast_mnmf.h for one bin, in double precision.
struct PlainBin {
  PlainBin(const FastMnmf& model, const std::vector<Spectrogram>& mixture, Index bin)
      : channels(std::ssize(mixture)),
        noise(model.noise),
        half(model.degrees_of_freedom.value_or(2e9F) / 2),
        x(channels, kMnmfFrames),
        q(model.diagonaliser.row(bin)
              .reshaped(channels, channels)
              .transpose()
              .cast<std::complex<double>>()),
        g(model.gains.row(bin).reshaped(channels, model.sources()).cast<double>()),
        w(model.bases.row(bin).reshaped(model.rank(), model.sources()).cast<double>()),
        h(model.activations.cast<double>()) {
    for (Index m = 0; m < channels; ++m)
      x.row(m) = mixture[m].row(bin).cast<std::complex<double>>();
  }

  [[nodiscard]] auto activations(Index n) const {
    return h.middleCols(n * kMnmfFrames, kMnmfFrames);
  }
  [[nodiscard]] Eigen::MatrixXd powers() const {
    Eigen::MatrixXd lambda(w.cols(), kMnmfFrames);
    for (Index n = 0; n < w.cols(); ++n) lambda.row(n) = w.col(n).transpose() * activations(n);
    return lambda;
  }
  [[nodiscard]] Eigen::ArrayXXd y() const { return g * powers(); }
  [[nodiscard]] Eigen::ArrayXXd p() const {
    return (q * x).array().abs2().colwise() + noise * q.array().abs2().rowwise().sum();
  }
  [[nodiscard]] Eigen::ArrayXXd weights() const {
    const Eigen::RowVectorXd pi =
        (static_cast<double>(channels) + half) / (half + (p() / y()).colwise().sum());
    return y().inverse().rowwise() * pi.array();
  }
  // By each source's power.
  [[nodiscard]] Eigen::MatrixXd above() const {
    return g.transpose() * (weights() * p() / y()).matrix();
  }
  [[nodiscard]] Eigen::MatrixXd below() const { return g.transpose() * y().inverse().matrix(); }

  void update() {
    const Eigen::ArrayXXd fixed = weights();
    for (Index k = 0; k < channels; ++k) {
      const Eigen::RowVectorXcd row = q.row(k);
      for (Index m = 0; m < channels; ++m) {
        Eigen::MatrixXcd v = x * fixed.row(m).matrix().asDiagonal() * x.adjoint();
        v.diagonal().array() += noise * fixed.row(m).sum();
        const double energy = (row * v * row.adjoint())(0).real();
        q.row(m) -= (m == k ? 1 - std::sqrt(kMnmfFrames / energy)
                            : (q.row(m) * v * row.adjoint())(0) / energy) *
                    row;
      }
    }
    const Eigen::MatrixXd up = above();
    const Eigen::MatrixXd down = below();
    for (Index n = 0; n < w.cols(); ++n) {
      w.col(n).array() *= ((activations(n) * up.row(n).transpose()).array() /
                           (activations(n) * down.row(n).transpose()).array())
                              .sqrt();
    }
  }

  Index channels;
  double noise;
  double half;
  Eigen::MatrixXcd x;
  Eigen::MatrixXcd q;
  Eigen::MatrixXd g;
  Eigen::MatrixXd w;
  Eigen::MatrixXd h;
};

void check_against_plain(int channels, Index sources, Index rank, std::optional<float> nu) {
  const std::vector<Spectrogram> values = random_channels(channels);
  const MicrophoneSpectra mixture(values);
  const FastMnmf before = random_model(channels, sources, rank, nu);
  FastMnmf after = before;
  after.update(mixture, {});
  Eigen::MatrixXd up = Eigen::MatrixXd::Zero(rank, sources * kMnmfFrames);
  Eigen::MatrixXd down = up;
  for (Index bin = 0; bin < kMnmfBins; ++bin) {
    PlainBin plain(before, values, bin);
    plain.update();
    const PlainBin found(after, values, bin);
    CHECK(found.q.isApprox(plain.q, 1e-4));
    CHECK(found.w.isApprox(plain.w, 1e-4));
    for (Index n = 0; n < sources; ++n) {
      up.middleCols(n * kMnmfFrames, kMnmfFrames) +=
          before.weights[bin] * plain.w.col(n) * plain.above().row(n);
      down.middleCols(n * kMnmfFrames, kMnmfFrames) +=
          before.weights[bin] * plain.w.col(n) * plain.below().row(n);
    }
  }
  CHECK(after.activations.isApprox(
      before.activations * (up.array() / down.array()).sqrt().cast<float>(), 1e-4F));

  const PlainBin plain(after, values, 5);
  const Eigen::MatrixXcd image =
      plain.q.inverse() *
      ((plain.g.col(1) * plain.powers().row(1)).array() / plain.y() * (plain.q * plain.x).array())
          .matrix();
  Grid shares = Grid::Zero(mixture.rows(), sources);
  shares.col(1) = 1;
  const Spectrogram found = after.images(mixture, shares, after.remixing()).back();
  CHECK(found.row(5).matrix().isApprox(image.bottomRows(1).cast<Complex>(), 1e-3F));
}

}  // namespace

TEST_CASE("an update of FastMNMF and its filter are those of the equations") {
  on_every_vector_target([] {
    check_against_plain(2, 3, 2, std::nullopt);
    check_against_plain(3, 2, 19, 4.0F);
  });
}

TEST_CASE("no update of FastMNMF raises its cost, also with silent or doubled channels") {
  std::vector<Spectrogram> values = random_channels(4);
  SUBCASE("ordinary") {}
  SUBCASE("silent") { values[1].setZero(); }
  SUBCASE("doubled") { values[2] = values[0]; }
  SUBCASE("band-limited") { values[3].bottomRows(7).setZero(); }
  const MicrophoneSpectra mixture(values);
  for (const std::optional<float> nu : {std::optional<float>(), std::optional(2.0F)}) {
    FastMnmf model = random_model(4, 3, 3, nu);
    const double first = model.cost(mixture);
    double last = first;
    for (int step = 0; step < 40; ++step) {
      if (step % 2 == 0) model.update(mixture, {});
      if (step % 2 == 1) model.update_gains(mixture);
      const double cost = model.cost(mixture);
      CHECK(cost <= last + 1e-3);
      last = cost;
    }
    CHECK(last < first - 50);
  }
}

}  // namespace stemfill::test
