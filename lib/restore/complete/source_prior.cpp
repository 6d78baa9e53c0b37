#include "restore/complete/source_prior.h"

#include "restore/complete/prior_kernel.h"
#include "restore/complete/tuning.h"
#include "spatial/wiener_filter.h"
#include "spectral/stft_kernel.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kPriorOverlap = 4;
constexpr Index kBinsPerTask = 4096;

// Each signal's bins, stacked in a frame's column, with room for `spare` more signals.
Spectrogram stacked(const Stft& stft, const Grid& signals, Index spare = 0) {
  Spectrogram spectra((signals.cols() + spare) * stft.bins(), stft.frames());
  stft.analyse_all(signals, [&](Index frame, Stft::Frames frames) {
    for (Index n = 0; n < signals.cols(); ++n) {
      std::copy_n(frames[n], stft.bins(), &spectra(n * stft.bins(), frame));
    }
  });
  return spectra;
}

}  // namespace

SourcePrior::SourcePrior(Index window_size, const Grid& mixture, const PowerFloor& floor,
                         Index stems, int rank, std::uint64_t seed)
    : stft_({Window::kHann, window_size, window_size / kPriorOverlap}, mixture.rows()),
      channels_(mixture.cols()),
      stems_(stems),
      floors_(floor.in_frames(stft_)),
      mixture_(stacked(stft_, mixture)),
      powers_(stems * stft_.bins(), stft_.frames()),
      variances_(Grid::Zero(uncertain_stems() * stft_.bins(), stft_.frames())),
      factors_(stems),
      covariances_(channels_ == 2 ? stems : 0) {
  nmf_.rank = rank;
  nmf_.seed = seed;
  nmf_.keep_history = false;
  for (Index stem = 0; stem < uncertain_stems(); ++stem) {
    for (Index channel = 0; channel < channels_; ++channel) {
      variances_.middleRows(stem * stft_.bins(), stft_.bins()) +=
          kPosterior.first_variance / static_cast<float>(channels_) *
          mixture_.middleRows(channel * stft_.bins(), stft_.bins()).abs2();
    }
  }
}

// The root of the expected power |s|^2 + variance, as in the E-step of EM.
Grid SourcePrior::magnitudes_of(Index stem, const Spectrogram& spectra, float share) const {
  const Index bins = stft_.bins();
  Grid magnitudes(bins, stft_.frames());
  parallel_chunks(stft_.frames(), ceil_div(kBinsPerTask, bins), [&](Index first, Index count) {
    auto run = magnitudes.middleCols(first, count);
    run =
        (share * variances_.block(stem % uncertain_stems() * bins, first, bins, count)).rowwise() +
        floors_.segment(first, count);
    for (Index channel = 0; channel < channels_; ++channel) {
      run += spectra.block((stem * channels_ + channel) * bins, first, bins, count).abs2() *
             (1 / static_cast<float>(channels_));
    }
    run = run.sqrt();
  });
  return magnitudes;
}

void SourcePrior::learn(const Grid& signals, float share) {
  const Index bins = stft_.bins();
  const Index rows = channels_ * bins;
  Spectrogram spectra = stacked(stft_, signals, channels_);
  spectra.bottomRows(rows) = mixture_ - spectra.topRows(rows);
  for (Index stem = 1; stem + 1 < stems_; ++stem) {
    spectra.bottomRows(rows) -= spectra.middleRows(stem * rows, rows);
  }

  // The NMF sees every passage at one level, or the loud ones would have all its components.
  const PowerFloor::Row levels = (floors_ / floors_.mean()).sqrt();
  parallel_for(stems_, [&](Index stem) {
    NmfOptions options = nmf_;
    options.iterations =
        factors_[stem].bases.size() == 0 ? kPosterior.first_updates : kPosterior.updates;
    options.seed += stem;
    factors_[stem] = factorize(Grid(magnitudes_of(stem, spectra, share).rowwise() / levels), {},
                               options, factors_[stem])
                         .factors;
    const Grid model = factors_[stem].product().rowwise() * levels;
    powers_.middleRows(stem * bins, bins) = model.square().rowwise() + floors_;
    if (channels_ == 1) return;
    // Weighted so that no one note decides. Every other frame says as much as all.
    CovarianceEstimator estimator(bins);
    for (Index frame = 0; frame < stft_.frames(); frame += 2) {
      const auto pair = spectra.col(frame).segment(stem * rows, rows);
      estimator.add(pair.head(bins), pair.tail(bins), model.col(frame).inverse());
    }
    covariances_[stem] = estimator.estimate({.loading = kPosterior.spatial_loading});
  });
  entries_.clear();
  for (const SpatialCovariance& own : covariances_) entries_.push_back(own.entries().data());
  set_uncertainty();
}

// The variances are those of Wiener's filter. The deviation has the mixture's phases, so that it
// comes through synthesis whole, and is nowhere louder than the mixture.
void SourcePrior::set_uncertainty() {
  const Index bins = stft_.bins();
  const Index count = uncertain_stems() * channels_;
  deviation_ = stft_.synthesise_all(count, [&](Index frame, Stft::Frames frames) {
    WienerFilter wiener({bins, channels_, stems_, uncertain_stems(), true}, covariances_);
    for (Index stem = 0; stem < stems_; ++stem) {
      wiener.power(stem) = powers_.col(frame).segment(stem * bins, bins);
    }
    for (Index channel = 0; channel < channels_; ++channel) {
      wiener.mixture(channel) = mixture_.col(frame).segment(channel * bins, bins);
    }
    wiener.apply();
    variances_.col(frame).setZero();
    Signal gains(bins);
    for (Index n = 0; n < count; ++n) {
      const auto [stem, channel] = std::div(n, channels_);
      const auto variance = wiener.variance(stem, channel);
      variances_.col(frame).segment(stem * bins, bins) += variance / static_cast<float>(channels_);
      gains = wiener.mixture(channel).abs2();
      gains = (variance / (variance + gains + floors_[frame])).sqrt();
      std::copy_n(wiener.mixture(channel).data(), bins, frames[n]);
      scale_bins(gains.data(), bins, frames[n]);
    }
  });
  deviation_.colwise() /= stft_.coverage();
}

// For white noise of variance q, v is q times the window's energy, and the gradient must be s / q.
Grid SourcePrior::weigh(const Grid& signals, bool is_from_mixture) const {
  Grid weighed = stft_.modify_all(signals, [&](Index frame, Stft::Frames frames) {
    apply_prior_precision(
        {stft_.bins(), channels_, stems_, &powers_(0, frame), entries_.data(), frames.data()},
        is_from_mixture ? &mixture_(0, frame) : nullptr);
  });
  weighed *= static_cast<float>(stft_.settings().hop);
  return weighed;
}

Grid SourcePrior::gradient(const Grid& signals) const { return weigh(signals, true); }

Grid SourcePrior::precision_times(const Grid& direction) const { return weigh(direction, false); }

Grid SourcePrior::precondition(const Grid& gradient) const {
  return stft_.modify_all(gradient, [&](Index frame, Stft::Frames frames) {
    apply_prior_covariance(
        {stft_.bins(), channels_, stems_, &powers_(0, frame), entries_.data(), frames.data()});
  });
}

}  // namespace stemfill
