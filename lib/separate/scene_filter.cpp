#include "separate/scene_filter.h"

#include "spectral/consistency.h"
#include "spectral/masks.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr int kConsistencySteps = 10;

// The variance of a Wiener estimate, to the power 3/4 since the model is not to be trusted fully.
Grid doubt_in(const Grid& mask, const Grid& magnitudes) {
  constexpr float kLeastShare = 0.01F;
  constexpr float kLeastVariance = 1e-4F;
  const Grid spread =
      (magnitudes.square() * (mask * (1 - mask) + kLeastShare) + kLeastVariance).sqrt();
  return spread * spread.sqrt();
}

std::vector<Scene> masked(const Scene& scene, const std::vector<Grid>& masks) {
  std::vector<Scene> parts(masks.size());
  parallel_for(std::ssize(masks), [&](Index source) {
    for (const Spectrogram& channel : scene) parts[source].emplace_back(channel * masks[source]);
  });
  return parts;
}

std::vector<Grid> loudest_of(const std::vector<Scene>& parts) {
  std::vector<Grid> powers;
  for (const Scene& part : parts) {
    Grid& power = powers.emplace_back(Grid::Zero(part[0].rows(), part[0].cols()));
    for (const Spectrogram& channel : part) power += channel.abs2();
  }
  return binary_masks(powers);
}

}  // namespace

SceneFilter::SceneFilter(const Survey& survey, Bands bands, std::vector<Dictionary> dictionaries,
                         Index sources)
    : bands_(std::move(bands)),
      dictionaries_(std::move(dictionaries)),
      sources_(sources),
      levelling_(survey.levelling) {
  if (survey.scene.size() != 2) return;
  // A place has few parameters, so some of the frames are enough.
  constexpr Index kPlacingFrames = 256;
  const auto some = Eigen::seq(0, Eigen::last, ceil_div(survey.scene[0].cols(), kPlacingFrames));
  const Scene sample{survey.scene[0](Eigen::all, some), survey.scene[1](Eigen::all, some)};
  spatial_ = fit_spatial_covariances(sample, analyse(sample).masks, bands_.frequency(1));
}

void SceneFilter::learn_covariances(const Survey& survey, const SeparationOptions& options,
                                    const Progress& progress) {
  const Dictionary& dictionary = dictionaries_.front();
  covariances_.emplace(dictionary, bands_, std::ssize(survey.scene), spatial_, options.band,
                       options.psdtf());
  covariances_->fit(survey.scene, dictionary.activations_in(bands_.magnitudes(survey.scene)),
                    progress);
}

std::optional<Index> SceneFilter::band() const {
  return covariances_ ? std::optional(covariances_->band()) : std::nullopt;
}

SceneFilter::Analysis SceneFilter::analyse(const Scene& scene) const {
  Analysis analysis;
  analysis.magnitudes = bands_.magnitudes(scene);
  const Index members = std::ssize(dictionaries_);
  analysis.activations.resize(members);
  std::vector<std::vector<Grid>> shares(members);
  parallel_for(members, [&](Index member) {
    analysis.activations[member] = dictionaries_[member].activations_in(analysis.magnitudes);
    shares[member] = dictionaries_[member].shares(analysis.activations[member], sources_);
    const Eigen::ArrayXf& votes = dictionaries_[member].votes;
    for (Index source = 0; source < votes.size(); ++source) shares[member][source] *= votes[source];
  });

  // Wiener's filter takes squares. A model of many components is less sure, and a softer mask errs
  // less.
  const bool is_sure = dictionaries_.front().bases.cols() == sources_;
  std::vector<Grid>& powers = shares.front();
  for (Index source = 0; source < sources_; ++source) {
    Grid& share = powers[source];
    for (Index member = 1; member < members; ++member) share += shares[member][source];
    share *= is_sure ? share : Grid(share.sqrt());
  }
  analysis.masks = wiener_masks(powers);
  parallel_for(sources_, [&](Index source) {
    analysis.masks[source] = bands_.spread(analysis.masks[source]);
  });
  return analysis;
}

std::vector<Samples> SceneFilter::stems_of(const Passage& passage, bool binary,
                                           const Progress& progress) const {
  const Scene& scene = passage.scene();
  const Index channels = std::ssize(scene);
  const Analysis analysis = analyse(scene);
  std::vector<Scene> parts = spatial_.empty() ? masked(scene, analysis.masks)
                                              : wiener_estimates(scene, analysis.masks, spatial_);
  if (covariances_) covariances_->split(scene, analysis.activations.front(), parts, progress);
  // Binary masks cut the audio as it is, offset and all, so that they can be read back from the
  // stems.
  if (binary) {
    Scene whole;
    for (const auto& samples : passage.audio().colwise()) {
      whole.push_back(passage.stft().forward(levelling_.level.normalised(samples)));
    }
    parts = masked(whole, loudest_of(parts));
  }

  std::vector stems(sources_, Samples(passage.audio().rows(), channels));
  parallel_for(sources_ * channels, [&](Index task) {
    const Index source = task / channels;
    const Index channel = task % channels;
    const Spectrogram& estimate = parts[source][channel];
    Signal signal = passage.stft().inverse(estimate);
    // Measured, this gains PSDTF up to 2 dB and NMF's masks nothing.
    if (covariances_ && !binary) {
      signal =
          consistent_signal(passage.stft(), estimate,
                            doubt_in(analysis.masks[source], bands_.spread(analysis.magnitudes)),
                            std::move(signal), kConsistencySteps);
    }
    stems[source].col(channel) = levelling_.level.restored(signal);
  });
  if (!binary) stems.back().rowwise() += levelling_.offset;
  Samples left = passage.audio();  // by rounding, and by solving for each stem alone
  for (const Samples& stem : stems) left -= stem;
  for (Samples& stem : stems) stem += left / sources_;
  return stems;
}

}  // namespace stemfill
