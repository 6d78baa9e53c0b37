#include "restore/complete/wiener_prior.h"

#include "spectral/smoothing.h"

namespace stemfill {
namespace {

// A Hermitian 2 x 2 matrix for each bin of a frame.
struct Covariances {
  std::array<Signal, 2> diagonal;
  Signal real;  ///< of the upper corner
  Signal imag;

  Covariances& operator+=(const Covariances& other) {
    diagonal[0] += other.diagonal[0];
    diagonal[1] += other.diagonal[1];
    real += other.real;
    imag += other.imag;
    return *this;
  }
};

// Each stem's share of the power in a frame, and the total.
struct Shares {
  Shares(const std::vector<MaskedChannel>& channels, const std::vector<SourceBelief>& sources,
         const Tuning& tuning, float floor, Index frame)
      : of(sources.front().power.rows(), sources.size()) {
    const float boost = (tuning.kept_boost - 1) / static_cast<float>(channels.size());
    for (Index stem = 0; stem < of.cols(); ++stem) {
      auto share = of.col(stem);
      share.setOnes();
      for (const MaskedChannel& channel : channels) share += boost * channel.masks[stem].col(frame);
      share = share * sources[stem].power.col(frame) + 1e-3F * floor;
      total = stem == 0 ? Signal(share) : Signal(total + share);
    }
    const float rest = 1 - tuning.least_share * static_cast<float>(of.cols());
    of = of.colwise() * Signal(rest / total) + tuning.least_share;
  }

  Grid of;  ///< bins x stems
  Signal total;
};

// With S the stem's covariance and M the mixture's, the mean is S M^-1 x, and the covariance is
// S - S M^-1 S.
void stereo_priors(const std::vector<MaskedChannel>& channels,
                   const std::vector<SourceBelief>& sources, const Shares& shares, Index frame,
                   std::vector<std::vector<WienerPrior>>& priors) {
  const auto covariance = [&](std::size_t stem) -> Covariances {
    const StemImage& image = sources[stem].image;
    const auto share = shares.of.col(static_cast<Index>(stem));
    return {{share * image.gains[0], share * image.gains[1]},
            share * image.coherence.real(),
            share * image.coherence.imag()};
  };
  Covariances mix = covariance(0);
  for (std::size_t stem = 1; stem < sources.size(); ++stem) mix += covariance(stem);
  const Signal scale =
      (mix.diagonal[0] * mix.diagonal[1] - mix.real.square() - mix.imag.square()).inverse();

  for (std::size_t stem = 0; stem < priors.front().size(); ++stem) {
    const Covariances own = covariance(stem);
    const Signal inner = own.real * mix.real + own.imag * mix.imag;
    const Signal outer = own.real * mix.imag - own.imag * mix.real;
    for (const std::size_t near : {0, 1}) {
      // This channel's row of S M^-1. The other's has the conjugate corners.
      const std::size_t far = 1 - near;
      const float sign = near == 0 ? 1 : -1;
      Eigen::ArrayXcf direct(scale.size());
      Eigen::ArrayXcf crossed(scale.size());
      direct.real() = scale * (own.diagonal.at(near) * mix.diagonal.at(far) - inner);
      direct.imag() = sign * scale * outer;
      const Signal real =
          scale * (own.real * mix.diagonal.at(near) - own.diagonal.at(near) * mix.real);
      const Signal imag =
          scale * (own.imag * mix.diagonal.at(near) - own.diagonal.at(near) * mix.imag);
      crossed.real() = real;
      crossed.imag() = sign * imag;

      WienerPrior& prior = priors[near][stem];
      prior.mean.col(frame) =
          direct * channels[near].mixture.col(frame) + crossed * channels[far].mixture.col(frame);
      prior.precision.col(frame) =
          (own.diagonal.at(near) * (1 - direct.real()) - real * own.real - imag * own.imag).max(0);
    }
  }
}

}  // namespace

StemImage StemImage::of(const Spectrogram& left, const Spectrogram& right, const Grid& power) {
  // A little diffuse sound keeps the image invertible, and allows for what it gets wrong.
  constexpr float kDiffuse = 0.01F;
  Grid sums = Grid::Zero(left.rows(), 4);
  for (Index frame = 0; frame < left.cols(); ++frame) {
    const Signal weight = (power.col(frame) + 1e-12F).rsqrt();  // so that no one note decides
    const Eigen::ArrayXcf product = left.col(frame) * right.col(frame).conjugate();
    sums.col(0) += weight * left.col(frame).abs2();
    sums.col(1) += weight * right.col(frame).abs2();
    sums.col(2) += weight * product.real();
    sums.col(3) += weight * product.imag();
  }
  sums = smoothed(sums, {1, 0.15F}, {1});
  sums.colwise() *= Signal(2 * (1 - kDiffuse) / (sums.col(0) + sums.col(1) + 1e-20F));

  StemImage image{{sums.col(0) + kDiffuse, sums.col(1) + kDiffuse}, Eigen::ArrayXcf(sums.rows())};
  image.coherence.real() = sums.col(2);
  image.coherence.imag() = sums.col(3);
  return image;
}

void compute_wiener_priors(const std::vector<MaskedChannel>& channels,
                           const std::vector<SourceBelief>& sources, const Tuning& tuning,
                           float redundancy, float floor,
                           std::vector<std::vector<WienerPrior>>& priors) {
  // Overlapping frames say the same thing several times over, so each one's say is scaled down.
  const float scale = tuning.prior_scale * redundancy / 2;
  const Spectrogram& first_channel = channels.front().mixture;
  for_each_run_of_frames(first_channel.rows(), first_channel.cols(), [&](Index first, Index count) {
    for (Index frame = first; frame < first + count; ++frame) {
      const Shares shares(channels, sources, tuning, floor, frame);
      if (channels.size() == 2) stereo_priors(channels, sources, shares, frame, priors);
      for (std::vector<WienerPrior>& channel : priors) {
        for (Index stem = 0; stem < std::ssize(channel); ++stem) {
          WienerPrior& prior = channel[stem];
          auto spread = prior.precision.col(frame);  // until inverted, a share of the total power
          if (channels.size() == 1) {
            prior.mean.col(frame) = shares.of.col(stem) * first_channel.col(frame);
            spread = shares.of.col(stem) * (1 - shares.of.col(stem));
          }
          spread = (scale * shares.total * spread + floor).inverse();
        }
      }
    }
  });
}

}  // namespace stemfill
