#include "restore/complete/posterior.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "restore/complete/band_posterior.h"
#include "restore/complete/tuning.h"
#include "spectral/smoothing.h"

namespace stemfill {
namespace {

// Neighbouring rows of a spectrogram are the spectrogram of a signal at a lower rate, except near
// their ends. So a band is solved with a margin, and its core is kept.
struct Band {
  Index first = 0;
  Index size = 0;  ///< of the small window, which has size / 2 + 1 bins
  Index core_first = 0;
  Index core_end = 0;
  double stake = 0;  ///< its share of what the masks are likely to have got wrong

  [[nodiscard]] Index bins() const { return size / 2 + 1; }
};

// Roughly octaves, from a first band that holds most of what is heard.
std::vector<Band> plan_bands(const StftSettings& grid, int rate) {
  constexpr double kFirstBandHz = 2700;
  constexpr Index kMargin = 12;
  // A band must begin at a bin whose phase comes full circle from frame to frame.
  const Index period = grid.size / std::gcd(grid.size, grid.hop);
  const Index top = grid.size / 2;
  auto width = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(
      std::max(kFirstBandHz * static_cast<double>(grid.size) / rate, 128.0))));
  if (grid.size % 2 != 0 || width % period != 0 || top % period != 0 || period > 2 * kMargin) {
    width = top;
  }

  std::vector<Band> bands;
  for (Index done = 0; done <= top; done = bands.back().core_end) {
    if (bands.size() > 1) width *= 2;
    const Index first = std::max<Index>(done - kMargin, 0) / period * period;
    if (2 * (top - first) > 3 * width) {
      bands.push_back({first, 2 * width, done, first + width - kMargin});
      continue;
    }
    // The last band takes what is left, at a size that the FFT is fast at.
    const Index last = round_up(top - first, std::max(width / 4, period));
    bands.push_back(last >= top ? Band{0, grid.size, done, top + 1}
                                : Band{top - last, 2 * last, done, top + 1});
  }
  return bands;
}

// Masks lose most where they switch between stems inside a strong sound.
void weigh_bands(const std::vector<MaskedChannel>& channels, std::vector<Band>& bands) {
  Signal stakes = Signal::Zero(channels.front().mixture.rows());
  for (const MaskedChannel& channel : channels) {
    const Grid power = channel.mixture.abs2();
    for (const Grid& mask : channel.masks) {
      const Grid own = smoothed(mask * power, {1, 1}, {1, 1});
      const Grid rest = smoothed((1 - mask) * power, {1, 1}, {1, 1});
      for (Index frame = 0; frame < power.cols(); ++frame)
        stakes += own.col(frame).min(rest.col(frame));
      if (channel.masks.size() == 2) break;  // the other's is the same
    }
  }
  for (Band& band : bands) {
    band.stake = stakes.segment(band.core_first, band.core_end - band.core_first).sum() /
                 (stakes.sum() + 1e-30);
  }
}

BandOptions effort_for(const Band& band, const StftSettings& grid, const CompleteOptions& options,
                       float doubt) {
  constexpr double kWorthOfFullEffort = 2;
  constexpr double kLeastEffort = 0.25;
  // What a step gains for its cost: 1 in a band with its fair share of the stakes.
  const double worth =
      band.stake * static_cast<double>(grid.bins()) / static_cast<double>(band.bins());
  const double effort = std::clamp(std::pow(worth / kWorthOfFullEffort, 0.3), kLeastEffort, 1.0);
  const auto scaled = [&](double full, int least) {
    return std::max(static_cast<int>(std::lround(effort * full)), least);
  };
  // With poor masks, further rounds would only learn the masks' errors.
  const double usual_rounds = kPosteriorRounds * (1 - 0.6 * std::min(doubt / kPoorDoubt, 1.0F));
  return {.rounds = options.iterations ? scaled(*options.iterations, 1) : scaled(usual_rounds, 2),
          .solver_steps = scaled(grid.is_dense() ? 6 : 16, 3),
          .rank = scaled(options.rank.value_or(kPosteriorRank), 1),
          .first_updates = scaled(14, 8),
          .doubt = doubt,
          .seed = options.seed};
}

// Calls `solve` with the band's own STFT and its part of the channels.
template <class Solve>
auto in_band(const Stft& whole, const Band& band, const std::vector<MaskedChannel>& channels,
             const Solve& solve) {
  const StftSettings& grid = whole.settings();
  if (band.size == grid.size) return solve(whole, channels);

  const Index hop = grid.hop * band.size / grid.size;
  const Stft stft({grid.window, band.size, hop}, (whole.frames() - 1) * hop);
  std::vector<MaskedChannel> cut;
  for (const MaskedChannel& channel : channels) {
    MaskedChannel& part = cut.emplace_back();
    part.mixture = stft.forward(stft.inverse(channel.mixture.middleRows(band.first, band.bins())));
    for (const Grid& mask : channel.masks)
      part.masks.emplace_back(mask.middleRows(band.first, band.bins()));
  }
  return solve(stft, cut);
}

}  // namespace

Posterior complete_posterior(const Stft& stft, int rate, const std::vector<MaskedChannel>& channels,
                             const CompleteOptions& options, const Progress& progress) {
  std::vector<Band> bands = plan_bands(stft.settings(), rate);
  weigh_bands(channels, bands);
  Posterior posterior;
  constexpr double kTrialShare = 0.1;
  const auto trial = [&](const Stft& small, const auto& cut) {
    return estimate_doubt(small, cut, progress.part(0, kTrialShare));
  };
  posterior.doubt = options.doubt
                        ? static_cast<float>(*options.doubt)
                        : in_band(stft, std::ranges::max(bands, {}, &Band::stake), channels, trial);

  std::vector<BandChanges> changes(bands.size());
  parallel_for(std::ssize(bands), progress.part(kTrialShare, 1), [&](Index n, const Progress& own) {
    const BandOptions effort = effort_for(bands[n], stft.settings(), options, posterior.doubt);
    changes[n] = in_band(stft, bands[n], channels, [&](const Stft& small, const auto& cut) {
      return complete_band(small, cut, effort, own);
    });
  });

  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    std::vector<Signal>& stems = posterior.stems.emplace_back();
    for (const Grid& mask : channels[channel].masks) {
      const Signal sum = stft.synthesise([&](Index frame, Stft::Bins bins) {
        bins = mask.col(frame) * channels[channel].mixture.col(frame);
        for (std::size_t n = 0; n < bands.size(); ++n) {
          const Band& band = bands[n];
          const Index count = band.core_end - band.core_first;
          bins.segment(band.core_first, count) +=
              changes[n][channel][stems.size()].col(frame).segment(band.core_first - band.first,
                                                                   count);
        }
      });
      stems.emplace_back(sum / stft.coverage());
    }
  }
  return posterior;
}

}  // namespace stemfill
