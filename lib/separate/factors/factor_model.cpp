#include "separate/factors/factor_model.h"

#include <algorithm>
#include <limits>

#include "core/indices.h"
#include "core/tunable.h"
#include "separate/factors/directional_nmf.h"
#include "separate/splitter.h"
#include "spectral/consistency.h"
#include "spectral/masks.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct MaskTuning {
  /// A mask follows its source's magnitude to this power. Wiener's filter has 2, as does a model
  /// with one component for each source; one with many is less certain, and a softer mask errs
  /// less.
  float exponent = tunable("separate.masks.exponent", 1.5F, 1, 2.5);
  /// Of conjugate gradients, in the consistent synthesis of PSDTF's stems.
  int consistency_steps = tunable("separate.masks.consistency_steps", 10, 0, 30);
  /// The power p of the variances there; below 1 the model is trusted less.
  float variance_exponent = tunable("separate.masks.variance_exponent", 0.75F, 0.25, 1);
  /// Floors of those variances: as a share of the bin's power, and of the mean power.
  float least_share = tunable("separate.masks.least_share", 0.01F, 0.001, 0.1);
  float least_variance = tunable("separate.masks.least_variance", 1e-4F, 1e-6, 1e-2);
};
const MaskTuning kMasks;

// For values of 0 and above. Eigen's pow() is several times slower.
Grid raised(const Grid& values, float exponent) {
  return (exponent * values.max(std::numeric_limits<float>::min()).log()).exp();
}

// The weights of consistent synthesis: (|x|^2 (m (1 - m) + floor))^p for a mask m. With p = 1 and
// no floor, that is the posterior variance of the Wiener estimate.
Grid estimate_variance(const Grid& mask, const Grid& magnitudes) {
  return raised(
      magnitudes.square() * (mask * (1 - mask) + kMasks.least_share) + kMasks.least_variance,
      kMasks.variance_exponent);
}

std::vector<Spectrograms> masked(const Spectrograms& spectra, const std::vector<Grid>& masks) {
  std::vector<Spectrograms> parts(masks.size());
  parallel_for(std::ssize(masks), [&](Index source) {
    for (const Spectrogram& channel : spectra) parts[source].emplace_back(channel * masks[source]);
  });
  return parts;
}

std::vector<Grid> loudest_of(const std::vector<Spectrograms>& parts, const Eigen::ArrayXd& gains) {
  std::vector<Grid> powers;
  for (const Spectrograms& part : parts) {
    Grid& power = powers.emplace_back(Grid::Zero(part[0].rows(), part[0].cols()));
    for (const Spectrogram& channel : part) power += channel.abs2();
  }
  for (Index source = 0; source < gains.size(); ++source) {
    powers[source] *= static_cast<float>(gains[source] * gains[source]);
  }
  return binary_masks(powers);
}

std::vector<Samples> with_trust(const std::vector<Samples>& estimates, const Grid& trust) {
  const Index count = std::ssize(estimates);
  const Eigen::ArrayXXd mixing =
      contrasts_of(trust).array().cast<double>() + 1 / static_cast<double>(count);
  std::vector<Samples> stems(count);
  parallel_for(count, [&](Index n) {
    stems[n] = mixing(n, 0) * estimates[0];
    for (Index k = 1; k < count; ++k) stems[n] += mixing(n, k) * estimates[k];
  });
  return stems;
}

}  // namespace

FactorModel::FactorModel(const TrainingSet& training, Bands bands, Ensemble ensemble, Index sources)
    : bands_(std::move(bands)),
      ensemble_(std::move(ensemble)),
      sources_(sources),
      normalisation_(training.normalisation) {
  if (training.spectra.size() != 2) return;
  // A spatial covariance has few parameters, so some of the frames are enough.
  constexpr Index kSpatialFrames = 256;
  const Index step = ceil_div(training.spectra[0].cols(), kSpatialFrames);
  const Spectrograms sample{every_nth_column(training.spectra[0], step),
                            every_nth_column(training.spectra[1], step)};
  spatial_ = fit_spatial_covariances(sample, analyse(sample).masks, bands_.frequency(1));
}

void FactorModel::learn_psdtf(const TrainingSet& training, const SeparationOptions& options,
                              const Progress& progress) {
  const Dictionary& dictionary = ensemble_.members.front();
  psdtf_.emplace(dictionary, bands_, std::ssize(training.spectra), spatial_, options.band,
                 options.psdtf());
  psdtf_->fit(training.spectra, dictionary.activations_in(bands_.magnitudes(training.spectra)),
              progress);
}

std::optional<Index> FactorModel::band() const {
  return psdtf_ ? std::optional(psdtf_->band()) : std::nullopt;
}

FactorModel::Analysis FactorModel::analyse(const Spectrograms& spectra) const {
  Analysis analysis;
  analysis.magnitudes = bands_.magnitudes(spectra);
  const Index members = std::ssize(ensemble_.members);
  analysis.activations.resize(members);
  std::vector<std::vector<Grid>> shares(members);
  const auto has_places = [](const Dictionary& member) { return member.places.size() > 0; };
  std::optional<StereoCells> cells;
  if (std::ranges::any_of(ensemble_.members, has_places)) {
    cells.emplace(spectra, bands_, analysis.magnitudes);
  }
  parallel_for(members, [&](Index member) {
    const Dictionary& dictionary = ensemble_.members[member];
    analysis.activations[member] = cells && has_places(dictionary)
                                       ? directional_activations(dictionary, *cells)
                                       : dictionary.activations_in(analysis.magnitudes);
    shares[member] = dictionary.shares(analysis.activations[member], sources_);
    if (ensemble_.weights.empty()) return;
    for (Grid& share : shares[member]) share *= ensemble_.weights[member];
  });

  // mask_j = a_j^p / sum_i a_i^p, with a_j the sum of the members' shares of the magnitude.
  const bool is_rank_one = ensemble_.members.front().bases.cols() == sources_;
  std::vector<Grid>& powers = shares.front();
  for (Index source = 0; source < sources_; ++source) {
    Grid& share = powers[source];
    for (Index member = 1; member < members; ++member) share += shares[member][source];
    share = is_rank_one ? Grid(share.square()) : raised(share, kMasks.exponent);
  }
  analysis.masks = wiener_masks(powers);
  parallel_for(sources_, [&](Index source) {
    analysis.masks[source] = bands_.spread(analysis.masks[source]);
  });
  return analysis;
}

std::vector<Samples> FactorModel::stems_of(const AnalysedBlock& block, bool binary,
                                           const Progress& progress) const {
  const Spectrograms& spectra = block.spectra();
  const Index channels = std::ssize(spectra);
  const Analysis analysis = analyse(spectra);
  std::vector<Spectrograms> parts = spatial_.empty()
                                        ? masked(spectra, analysis.masks)
                                        : wiener_estimates(spectra, analysis.masks, spatial_);
  if (psdtf_) psdtf_->split(spectra, analysis.activations.front(), parts, progress);
  // Binary masks cut the audio as it is, offset and all, so that they can be read back from the
  // stems.
  if (binary) {
    Spectrograms whole;
    for (const auto& samples : block.audio().colwise()) {
      whole.push_back(block.stft().forward(normalisation_.level.normalised(samples)));
    }
    parts = masked(whole, loudest_of(parts, ensemble_.gains));
  }

  std::vector stems(sources_, Samples(block.audio().rows(), channels));
  parallel_for(sources_ * channels, [&](Index task) {
    const Index source = task / channels;
    const Index channel = task % channels;
    const Spectrogram& estimate = parts[source][channel];
    Signal signal = block.stft().inverse(estimate);
    // Measured, this gains PSDTF up to 2 dB and NMF's masks nothing.
    if (psdtf_ && !binary) {
      signal = consistent_signal(
          block.stft(), estimate,
          estimate_variance(analysis.masks[source], bands_.spread(analysis.magnitudes)),
          std::move(signal), kMasks.consistency_steps);
    }
    stems[source].col(channel) = normalisation_.level.restored(signal);
  });
  if (!binary && (ensemble_.trust < 1).any()) stems = with_trust(stems, ensemble_.trust);
  if (!binary) stems.back().rowwise() += normalisation_.offset;
  Samples left = block.audio();  // by rounding, and by solving for each stem alone
  for (const Samples& stem : stems) left -= stem;
  for (Samples& stem : stems) stem += left / sources_;
  if (!binary) hand_over(stems, ensemble_.gains, ensemble_.loudest);
  return stems;
}

}  // namespace stemfill
