#include "restore/complete/band_posterior.h"

#include <cmath>

#include "restore/complete/source_model.h"
#include "restore/complete/stem_estimate.h"

namespace stemfill {
namespace {

template <class Value>
using PerStem = std::vector<Value>;
template <class Value>
using PerChannel = std::vector<Value>;

class BandRounds {
 public:
  BandRounds(const Stft& stft, const PerChannel<MaskedChannel>& channels,
             const BandOptions& options)
      : stft_(stft),
        channels_(channels),
        options_(options),
        tuning_(Tuning::for_doubt(options.doubt)),
        stems_(std::ssize(channels.front().masks)),
        solved_(stems_ == 2 ? 1 : stems_),
        magnitudes_(stems_),
        beliefs_(stems_),
        priors_(channels.size()),
        estimates_(channels.size()) {
    const Index bins = stft.bins();
    const Index frames = stft.frames();
    for (const MaskedChannel& channel : channels) {
      const Grid& size = sizes_.emplace_back(channel.mixture.abs2().sqrt());
      phases_.emplace_back((size + kTinySize).inverse() * channel.mixture);
      floor_ += kFloorShare * size.square().mean() * channel_share();
    }
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
      for (Index stem = 0; stem < solved_; ++stem) {
        priors_[channel].push_back({Spectrogram(bins, frames), Grid(bins, frames)});
        estimates_[channel].emplace_back(stft, phases_[channel], channels[channel].masks[stem]);
      }
    }
    for (Index stem = 0; stem < stems_; ++stem) {
      models_.emplace_back(options.rank, options.seed * 1000003 + 10007 * stem);
    }
  }

  void run(const Progress& progress) {
    parallel_for(stems_, [&](Index stem) { guess(stem); });
    for (int round = 0; round < options_.rounds; ++round) {
      progress(round + 1, options_.rounds + 1);
      if (round > 0) parallel_for(stems_, [&](Index stem) { learn(stem); });
      compute_wiener_priors(channels_, beliefs_, tuning_, redundancy(), floor_, priors_);
      if (round == 0) {
        for_each_estimate([&](Index channel, Index stem) {
          estimates_[channel][stem].begin(priors_[channel][stem]);
        });
      }
      refine();
    }
  }

  // How far the estimates lie on the wrong side of the masks' edges, in prior deviations.
  [[nodiscard]] double trespass() const {
    double distance = kTinySize;
    double scale = kTinySize;
    for (Index channel = 0; channel < std::ssize(channels_); ++channel) {
      for (Index stem = 0; stem < solved_; ++stem) {
        const auto side = 2 * channels_[channel].masks[stem] - 1;
        const Grid threshold = edge_of(channel, stem).threshold;
        distance += (side * (threshold - estimates_[channel][stem].along())).max(0).sum();
        scale += priors_[channel][stem].precision.rsqrt().sum();
      }
    }
    return distance / scale;
  }

  // What the stems leave of the mixture goes to each as it is uncertain.
  [[nodiscard]] PerStem<Spectrogram> changes(Index channel) const {
    const Spectrogram& mixture = channels_[channel].mixture;
    PerStem<Spectrogram> found;
    Spectrogram excess = Spectrogram::Zero(stft_.bins(), stft_.frames());
    Grid uncertainty = Grid::Zero(stft_.bins(), stft_.frames());
    for (Index stem = 0; stem < solved_; ++stem) {
      const Spectrogram& estimate = estimates_[channel][stem].spectrogram();
      excess += found.emplace_back(estimate +
                                   tuning_.overshoot * (estimate - priors_[channel][stem].mean) -
                                   channels_[channel].masks[stem] * mixture);
      uncertainty += estimates_[channel][stem].variance();
    }
    if (stems_ == 2) found.emplace_back(-excess);
    for (Index stem = 0; stem < stems_ && stems_ > 2; ++stem) {
      found[stem] -= estimates_[channel][stem].variance() / uncertainty * excess;
    }
    return found;
  }

 private:
  static constexpr float kTinySize = 1e-15F;
  // Of the mean power. A wider range of variances would slow the solver and gain nothing.
  static constexpr float kFloorShare = 6e-6F;
  static constexpr int kUpdatesPerRound = 3;

  [[nodiscard]] float redundancy() const {
    return static_cast<float>(stft_.settings().redundancy());
  }
  [[nodiscard]] float channel_share() const { return 1 / static_cast<float>(channels_.size()); }

  template <class Task>
  void for_each_estimate(const Task& task) const {
    parallel_for(std::ssize(channels_) * solved_,
                 [&](Index job) { task(job / solved_, job % solved_); });
  }

  // The second of two stems is what the first leaves of the mixture.
  [[nodiscard]] Spectrogram spectrogram_of(Index channel, Index stem) const {
    if (stem < solved_) return estimates_[channel][stem].spectrogram();
    return channels_[channel].mixture - estimates_[channel][0].spectrogram();
  }

  void believe(Index stem, const PerChannel<Spectrogram>& spectra, int updates) {
    SourceBelief& belief = beliefs_[stem];
    belief.power = models_[stem].refit(magnitudes_[stem], updates);
    if (spectra.size() == 2) belief.image = stem_covariance(spectra[0], spectra[1], belief.power);
  }

  // The first guess at a stem's magnitudes: the mixture's where the stem kept it. In the holes, an
  // NMF's prediction, within bounds, and some of what the kept bins spill into them.
  void guess(Index stem) {
    constexpr float kMostInHole = 0.25F;
    constexpr float kLeastInHole = 0.004F;
    constexpr float kSpillWeight = 0.2F;
    Grid power = Grid::Zero(stft_.bins(), stft_.frames());
    Grid kept = power;
    Grid spill = power;
    PerChannel<Spectrogram> spectra;
    for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
      const Grid& mask = channels_[channel].masks[stem];
      spectra.push_back(stft_.forward(stft_.inverse(mask * channels_[channel].mixture)));
      power += channel_share() * sizes_[channel].square();
      kept += channel_share() * mask * sizes_[channel].square();
      spill += channel_share() * spectra.back().abs2();
    }
    const Grid predicted =
        models_[stem].guess_holes(power.sqrt(), (kept / (power + kTinySize)).min(1));
    magnitudes_[stem] =
        (kept + kSpillWeight * spill + floor_ +
         (power - kept).max(0) *
             ((predicted.square() / (power + kTinySize)).min(kMostInHole) + kLeastInHole))
            .sqrt();
    believe(stem, spectra, options_.first_updates);
  }

  void learn(Index stem) {
    Grid& power = magnitudes_[stem];
    power.setConstant(floor_);
    PerChannel<Spectrogram> spectra;
    for (Index channel = 0; channel < std::ssize(channels_); ++channel) {
      const Grid& variance = estimates_[channel][std::min(stem, solved_ - 1)].variance();
      const auto weight = tuning_.hole_variance + (tuning_.kept_variance - tuning_.hole_variance) *
                                                      channels_[channel].masks[stem];
      power += channel_share() *
               (spectra.emplace_back(spectrogram_of(channel, stem)).abs2() + weight * variance);
    }
    power = power.sqrt();
    believe(stem, spectra, kUpdatesPerRound);
  }

  // A stem wins a bin if it is louder than its loudest rival; for two stems, that is where its part
  // along the mixture is more than half of it. Masks err in proportion to the stems' powers.
  [[nodiscard]] MaskEdge edge_of(Index channel, Index stem) const {
    const Grid& size = sizes_[channel];
    Grid power = magnitudes_[0].square();
    for (Index other = 1; other < stems_; ++other) power += magnitudes_[other].square();
    MaskEdge edge{size / 2, (tuning_.softness * power).square() / (size.square() + 0.05F * power)};
    if (stems_ > 2) {
      edge.threshold.setZero();
      for (Index other = 0; other < stems_; ++other) {
        if (other != stem) edge.threshold = edge.threshold.max(estimates_[channel][other].along());
      }
      edge.threshold = (edge.threshold + estimates_[channel][stem].along()) / 2;
    }
    return edge;
  }

  void refine() {
    PerChannel<PerStem<MaskEdge>> edges(channels_.size(), PerStem<MaskEdge>(solved_));
    for_each_estimate(
        [&](Index channel, Index stem) { edges[channel][stem] = edge_of(channel, stem); });
    for_each_estimate([&](Index channel, Index stem) {
      estimates_[channel][stem].refine(priors_[channel][stem], edges[channel][stem], tuning_,
                                       options_.solver_steps);
    });
  }

  const Stft& stft_;
  const PerChannel<MaskedChannel>& channels_;
  const BandOptions& options_;
  Tuning tuning_;
  Index stems_;
  Index solved_;  // stems that have an estimate of their own
  float floor_ = kTinySize;

  PerChannel<Grid> sizes_;
  PerChannel<Spectrogram> phases_;
  PerStem<SourceModel> models_;
  PerStem<Grid> magnitudes_;
  PerStem<SourceBelief> beliefs_;
  PerChannel<PerStem<WienerPrior>> priors_;
  PerChannel<PerStem<StemEstimate>> estimates_;
};

}  // namespace

BandChanges complete_band(const Stft& stft, const std::vector<MaskedChannel>& channels,
                          const BandOptions& options, const Progress& progress) {
  BandRounds rounds(stft, channels, options);
  rounds.run(progress);
  BandChanges changes(channels.size());
  parallel_for(std::ssize(changes),
               [&](Index channel) { changes[channel] = rounds.changes(channel); });
  return changes;
}

// True stems satisfy every bit of an ideal mask, and two rounds come close. The bits of a poor mask
// contradict each other, and leave the estimate several times as far on the wrong side.
float estimate_doubt(const Stft& stft, const std::vector<MaskedChannel>& channels,
                     const Progress& progress) {
  constexpr double kIdealTrespass = 0.0016;
  constexpr double kPoorTrespass = 0.004;
  const BandOptions trial{.rounds = 2,
                          .solver_steps = stft.settings().is_dense() ? 5 : 10,
                          .rank = 24,
                          .first_updates = 10,
                          .doubt = 0.06F};
  BandRounds rounds(stft, channels, trial);
  rounds.run(progress);
  const double poorness =
      std::log(rounds.trespass() / kIdealTrespass) / std::log(kPoorTrespass / kIdealTrespass);
  return kPoorDoubt * static_cast<float>(std::clamp(poorness, 0.0, 1.0));
}

}  // namespace stemfill
