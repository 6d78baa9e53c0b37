#include "restore/complete/mask_likelihood.h"

#include <cmath>

#include "restore/complete/tuning.h"
#include "restore/complete/winners.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The share of two channels' changes of winner, from bin to bin, that both make. Loud bins count
// most. It is 1 where one mask cut both, as in a mono recording that was saved as stereo.
float shared_changes(const std::vector<MaskBits>& bits, const std::vector<Grid>& magnitudes) {
  if (bits.size() == 1) return 0;
  const Index rows = magnitudes[0].rows() - 1;
  const auto changes = [&](const Grid& winner) {
    return differ(winner.topRows(rows), winner.bottomRows(rows));
  };
  const Grid both = magnitudes[0].min(magnitudes[1]);
  const Grid weight = both.topRows(rows).min(both.bottomRows(rows));
  const auto left = changes(bits[0].winner);
  const auto right = changes(bits[1].winner);
  return (weight * left * right).sum() / ((weight * left.max(right)).sum() + 1e-12F);
}

}  // namespace

MaskLikelihood::MaskLikelihood(const StftSettings& grid, const Grid& mixture, Index stems,
                               const std::vector<MaskBits>& bits, const PowerFloor& floor)
    : stft_(grid, mixture.rows()),
      stems_(stems),
      channels_(mixture.cols()),
      bits_(bits),
      floors_(floor.in_frames(stft_)),
      sharpness_(first_bit(channels_), stft_.frames()),
      targets_(sharpness_.rows(), sharpness_.cols()),
      margins_(sharpness_.rows(), sharpness_.cols()),
      slopes_(sharpness_.rows(), sharpness_.cols()) {
  for (const auto& channel : mixture.colwise()) {
    Spectrogram& phase = phases_.emplace_back(stft_.forward(channel));
    Grid& size = magnitudes_.emplace_back(phase.abs2());
    size = size.sqrt();
    phase *= Grid((size + 1e-15F).inverse());
  }
  // Bits that repeat each other, in overlapping frames or in both channels, share their weight.
  weight_ = kPosterior.weight /
            std::pow(static_cast<float>(grid.redundancy() / 2), kPosterior.repeat_exponent) /
            (1 + shared_changes(bits, magnitudes_));
}

MaskFrame MaskLikelihood::frame_of(Index frame, Index channel, Stft::Frames frames) const {
  return {stft_.bins(),
          stems_,
          &bits_[channel].winner(0, frame),
          bits_[channel].biases.data(),
          &phases_[channel](0, frame),
          &frames[channel],
          channels_};
}

void MaskLikelihood::begin(const Grid& signals, const Grid& deviation, float doubt) {
  // The prior's floor is not in the deviation. Without it the bits of faint bins would be far
  // stiffer than the prior, and stall the solver.
  std::vector<Grid> variances(deviation.cols(), Grid(stft_.bins(), stft_.frames()));
  parallel_for(deviation.cols(), [&](Index n) {
    stft_.analyse(deviation.col(n), [&](Index frame, const Stft::Bins& bins) {
      variances[n].col(frame) = bins.abs2();
    });
    variances[n] =
        gaussian_smoothed(variances[n], kPosterior.reach, kPosterior.reach).rowwise() + floors_;
  });
  stft_.analyse_all(signals, [&](Index frame, Stft::Frames frames) {
    std::vector<const float*> own(stems_);
    for (Index channel = 0; channel < channels_; ++channel) {
      for (Index stem = 0; stem < stems_; ++stem) {
        own[stem] = &variances[(stem * channels_ + channel) % deviation.cols()](0, frame);
      }
      const MaskFrame bins = frame_of(frame, channel, frames);
      const float* magnitude = &magnitudes_[channel](0, frame);
      const Index first = first_bit(channel);
      model_bits(bins,
                 {magnitude, own.data(), &bits_[channel].confidence(0, frame), kPosterior.spread,
                  kPosterior.least_softness + kPosterior.softness * doubt,
                  kPosterior.target_in_sigmas, kPosterior.target_in_mixtures},
                 &sharpness_(first, frame), &targets_(first, frame));
      measure_margins(bins, magnitude, &sharpness_(first, frame), &margins_(first, frame));
    }
  });
  margins_ -= targets_;
}

// The transpose of the real part of the STFT is half the FFT's size times Stft::adjoint().
Grid MaskLikelihood::gradient() const {
  const float scale = weight_ * static_cast<float>(stft_.settings().fft_size()) / 2;
  return stft_.synthesise_all((stems_ - 1) * channels_, [&](Index frame, Stft::Frames frames) {
    for (Index channel = 0; channel < channels_; ++channel) {
      likelihood_gradient(frame_of(frame, channel, frames), &sharpness_(first_bit(channel), frame),
                          &margins_(first_bit(channel), frame), scale);
    }
  });
}

void MaskLikelihood::aim(const Grid& direction) {
  stft_.analyse_all(direction, [&](Index frame, Stft::Frames frames) {
    for (Index channel = 0; channel < channels_; ++channel) {
      measure_margins(frame_of(frame, channel, frames), nullptr,
                      &sharpness_(first_bit(channel), frame), &slopes_(first_bit(channel), frame));
    }
  });
}

LineDerivatives MaskLikelihood::derivatives(float step) const {
  constexpr Index kRun = 1 << 13;
  std::vector<LineDerivatives> parts(ceil_div(margins_.size(), kRun));
  parallel_chunks(margins_.size(), kRun, [&](Index first, Index count) {
    parts[first / kRun] =
        line_derivatives(margins_.data() + first, slopes_.data() + first, count, step);
  });
  LineDerivatives sum;
  for (const auto& [first, second] : parts) {
    sum = {sum.first + weight_ * first, sum.second + weight_ * second};
  }
  return sum;
}

void MaskLikelihood::move(float step) { margins_ += step * slopes_; }

// Bits count by their sigma, so the loud ones decide.
double MaskLikelihood::violation() const {
  constexpr float kInQuestion = 4;  // sigmas
  double shortfall = 1e-20;
  double scale = 1e-10;
  for (Index frame = 0; frame < stft_.frames(); ++frame) {
    for (Index first = 0; first < margins_.rows(); first += stft_.bins()) {
      const auto part = [&](const Grid& grid) {
        return grid.col(frame).segment(first, stft_.bins());
      };
      const Signal z = part(margins_) + part(targets_);
      const Signal weights =
          bits_[first / first_bit(1)].confidence.col(frame).square() / (part(sharpness_) + 1e-6F);
      shortfall -= (weights * z.min(0)).sum();
      scale += (weights / (1 + (z / kInQuestion).square())).sum();
    }
  }
  return shortfall / scale;
}

}  // namespace stemfill
