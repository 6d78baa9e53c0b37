#include "separate/array/distinct_channels.h"

#include <Eigen/Cholesky>

#include "core/indices.h"

namespace stemfill {

// A Cholesky factorisation of the covariance, which passes over each pivot that is all but zero.
DistinctChannels::Choice DistinctChannels::choose(const Spectrograms& spectra) {
  constexpr double kSilent = 1e-6;  // of the loudest channel's power
  constexpr double kNew = 1e-5;     // of a channel's own
  const Index channels = std::ssize(spectra);
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(channels, channels);
  for (Index m = 0; m < channels; ++m) {
    for (Index k = 0; k <= m; ++k) {
      for (Index frame = 0; frame < spectra[m].cols(); ++frame) {
        covariance(m, k) +=
            spectra[m].col(frame).matrix().dot(spectra[k].col(frame).matrix()).real();
      }
      covariance(k, m) = covariance(m, k);
    }
  }
  std::vector<Index> kept;
  Eigen::MatrixXd left = covariance;
  for (Index m = 0; m < channels; ++m) {
    if (left(m, m) <= kNew * covariance(m, m) ||
        covariance(m, m) <= kSilent * covariance.maxCoeff())
      continue;
    kept.push_back(m);
    left -= (left.col(m) * left.row(m) / left(m, m)).eval();
  }
  const Index count = std::ssize(kept);
  if (count >= 2 && count < channels) {
    return {kept, covariance(kept, kept).llt().solve(covariance(kept, Eigen::indexing::all)),
            count};
  }
  return {indices_below(channels), Eigen::MatrixXd::Identity(channels, channels), count};
}

DistinctChannels::DistinctChannels(const AudioSource& whole, const Spectrograms& spectra)
    : DistinctChannels(whole, choose(spectra)) {}

DistinctChannels::DistinctChannels(const AudioSource& whole, Choice choice)
    : AudioSource(whole.name(),
                  {whole.shape().rate, std::ssize(choice.kept), whole.shape().length}),
      whole_(whole),
      kept_(std::move(choice.kept)),
      mixing_(std::move(choice.mixing)),
      count_(choice.count) {}

std::vector<SpectrogramView> DistinctChannels::among(const Spectrograms& spectra) const {
  std::vector<SpectrogramView> own;
  own.reserve(kept_.size());
  for (const Index channel : kept_) own.emplace_back(spectra[channel]);
  return own;
}

void DistinctChannels::fetch(Index start, Eigen::Ref<Samples> block) const {
  block = narrowed(whole_.read(start, block.rows()));
}

}  // namespace stemfill
