#include "restore/complete/refinement.h"

#include "restore/complete/band_refinement.h"
#include "restore/complete/refinement_grid.h"
#include "restore/complete/refinement_tuning.h"
#include "restore/complete/residual_shares.h"
#include "restore/complete/silence.h"
#include "restore/complete/stem_samples.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The bins in which Hann's window shows a DC offset. Sources that have one are in phase there,
// which is no sign of a separator's error.
constexpr Index kOffsetBins = 2;

// A stem that was folded to mono stays so. The width that it was to get goes to the stereo stem
// that changes most, so that their sum holds.
void keep_mono(std::span<const Samples> stems, std::span<Samples> corrections) {
  if (stems.front().cols() != 2) return;
  Samples width = Samples::Zero(stems.front().rows(), 2);
  Eigen::ArrayXd changes = Eigen::ArrayXd::Zero(std::ssize(stems));
  for (Index n = 0; n < changes.size(); ++n) {
    if ((stems[n].col(0) != stems[n].col(1)).any()) {
      changes[n] = corrections[n].square().sum();
      continue;
    }
    const Waveform middle = corrections[n].rowwise().mean();
    width += corrections[n].colwise() - middle;
    corrections[n].colwise() = middle;
  }
  if (Index most = 0; changes.maxCoeff(&most) > 0) corrections[most] += width;
}

// Refines one block, a pair of channels at a time.
class BlockRefiner {
 public:
  BlockRefiner(std::span<const Samples> stems, const Samples& mixture, int rate,
               const StemSurvey& survey)
      : residual_(sum_of(stems)),
        level_(
            Level::of(mixture.size() > 0 ? Samples(mixture.abs() + residual_.abs()) : residual_)),
        stft_(hann_grid(refinement_window(rate)), residual_.rows()),
        band_(hann_grid(refinement_band_window(rate)),
              ceil_div(residual_.rows() * refinement_band_window(rate), refinement_window(rate))),
        dropped_(first_dropped_bin(stft_, rate, survey.cutoff)),
        adds_up_(mixture.size() > 0 && survey.residual == StemSurvey::Residual::kNone),
        is_error_(survey.residual == StemSurvey::Residual::kError),
        is_shared_(mixture.size() > 0 && survey.fits_mixture() && (is_error_ || survey.cutoff)) {
    if (mixture.size() > 0) residual_ = mixture - residual_;
    for (Index n = 0; n < std::ssize(stems); ++n) {
      if (!survey.is_separated[n] || (stems[n] == 0).all()) continue;
      moved_.push_back(n);
      sources_.push_back(&stems[n]);
    }
    if (mixture.size() > 0 && survey.residual == StemSurvey::Residual::kMissingSource) {
      sources_.push_back(&residual_);
    }
  }

  // Fills in the pair of channels from `first`.
  void run(Index first, std::vector<Samples>& corrections, const Progress& progress) const {
    if (moved_.empty()) return;
    // The low bins of a spectrogram are those of the signal at a lower rate.
    const Index low = band_.bins();
    std::vector<PairSpectra> bands(sources_.size());
    std::vector<Grid> shares(sources_.size());
    parallel_for(std::ssize(sources_), [&](Index n) {
      const PairSpectra spectra = pair_spectra(stft_, *sources_[n], first, level_);
      if (is_shared_) shares[n] = pair_magnitudes(spectra);
      for (const Spectrogram& channel : spectra) bands[n].emplace_back(channel.topRows(low));
    });

    PairSpectra residual;
    if (is_shared_) {
      residual = pair_spectra(stft_, residual_, first, level_);
      keep_what_is_safe(shares, residual);
      shares = residual_shares(std::move(shares), dropped_);
      if (sources_.back() == &residual_) shares.back() -= 1;
      for (std::size_t n = 0; n < bands.size(); ++n) {
        for (std::size_t c = 0; c < residual.size(); ++c) {
          bands[n][c] += (residual[c] * shares[n]).topRows(low);
        }
      }
    }

    bands = band_refinement(band_, bands, adds_up_, progress);
    parallel_for(std::ssize(moved_), [&](Index n) {
      for (Index c = 0; c < std::ssize(bands[n]); ++c) {
        const Signal sum = stft_.synthesise([&](Index t, Stft::Bins bins) {
          bins.setZero();
          if (is_shared_) bins = residual[c].col(t) * shares[n].col(t);
          bins.head(low).tail(low - kOffsetBins) += bands[n][c].col(t).tail(low - kOffsetBins);
        });
        corrections[moved_[n]].col(first + c) = level_.restored(sum / stft_.coverage());
      }
    });
  }

 private:
  // The dropped band is given back whole. Below it only an error is, and the less the more it
  // stands out from the stems.
  void keep_what_is_safe(const std::vector<Grid>& magnitudes, PairSpectra& residual) const {
    Grid kept = Grid::Zero(stft_.bins(), stft_.frames());
    if (is_error_) {
      for (const Grid& magnitude : magnitudes) kept += magnitude;
      const Grid with_residual = kept + kRefinement.residual_ratio * pair_magnitudes(residual);
      kept = gaussian_smoothed(kept, 1, 1) / gaussian_smoothed(with_residual, 1, 1);
    }
    for (Spectrogram& channel : residual) {
      channel.topRows(dropped_) = (channel * kept).topRows(dropped_);
    }
  }

  Samples residual_;
  Level level_;
  Stft stft_;
  Stft band_;
  Index dropped_;
  bool adds_up_;
  bool is_error_;
  bool is_shared_;
  std::vector<Index> moved_;             // the stems that are separated and not silent
  std::vector<const Samples*> sources_;  // those, and then any missing source
};

}  // namespace

std::vector<Samples> refinement_of(std::span<const Samples> stems, const Samples& mixture, int rate,
                                   const StemSurvey& survey, const Progress& progress) {
  const Index channels = stems.front().cols();
  std::vector<Samples> corrections(stems.size(), Samples::Zero(stems.front().rows(), channels));
  const BlockRefiner refiner(stems, mixture, rate, survey);
  for (Index first = 0; first < channels; first += 2) {
    refiner.run(first, corrections, progress.step(first / 2, ceil_div(channels, 2)));
  }
  if (survey.keeps_level) {
    const Samples& stem = stems.front();
    corrections.front() -=
        (corrections.front() * stem).sum() / (stem.square().sum() + 1e-300) * stem;
  }
  keep_mono(stems, corrections);
  keep_silence(stems, corrections, rate);
  return corrections;
}

void refine_stems(const AudioSources& stems, const AudioSource* mixture, const AudioShape& shape,
                  const StemSurvey& survey, bool adds_up, const AudioSinks& sinks,
                  const Progress& progress) {
  adds_up = adds_up && mixture != nullptr;
  if (survey.is_clean() && !adds_up) {
    return run_blocks({.shape = shape, .originals = stems}, {}, sinks, progress);
  }
  const BlockPlan plan = plan_refinement(shape, std::ssize(stems));
  const auto refine_block = [&](Index index, const Progress& own) -> BlockResult {
    const Interval read = plan.blocks[index].read;
    std::vector<Samples> block = read_each(stems, read);
    const Samples mixed = read_if_given(mixture, read);
    if (!survey.is_clean()) {
      const auto corrections = refinement_of(block, mixed, shape.rate, survey, own);
      for (std::size_t n = 0; n < block.size(); ++n) {
        if (survey.is_separated[n]) block[n] += corrections[n];
      }
    }
    if (adds_up) add_up(block, mixed, shape.rate, survey.cutoff);
    return {std::move(block)};
  };
  run_blocks(plan, refine_block, sinks, progress);
}

}  // namespace stemfill
