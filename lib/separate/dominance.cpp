#include "separate/dominance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separate/atoms.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// How a fit favours one source, and how far that source must then lead to count as dominant.
struct Bias {
  float surcharge;  // on the bases of every other source
  int free_bases;   // for the rest, if there is one
  float bar;        // the lead in dB at which certainty starts to rise
  float kept;       // of the others' shares, which are still partly the source's own
};

// Free bases mimic a source more easily than another's example does, so each has its own bar.
constexpr Bias kOverRest{0.06F, 8, 9.5F, 0.4F};
constexpr Bias kOverExamples{0.2F, 0, 10.5F, 1};
constexpr int kSemitones = 2;  // the examples' copies are transposed up to this far
// A fit that still finds this lead beside an equally loud decoy is deaf to the decoy's source.
constexpr float kDeafLead = 8;          // dB
constexpr float kLeadUntilCertain = 2;  // dB

// The mixture with `example` played beside it, as loud.
Grid with_decoy(const Grid& magnitudes, const Grid& example) {
  Grid decoy(magnitudes.rows(), magnitudes.cols());
  for (Index frame = 0; frame < decoy.cols(); ++frame) {
    decoy.col(frame) = example.col(frame * example.cols() / decoy.cols()).square();
  }
  return (magnitudes.square() + decoy * (magnitudes.square().sum() / decoy.sum())).sqrt();
}

// A fit that favours one source.
class BiasedFit {
 public:
  BiasedFit(const Bias& bias, Index favourite, const std::vector<Grid>& atoms, const Bands& bands,
            const NmfOptions& model)
      : bias_(bias), favourite_(favourite), bands_(bands), start_{{}, {}, {}, model, {}} {
    const Index known = std::ssize(atoms);
    const auto surcharge = [&](Index source) { return source == favourite ? 0 : bias.surcharge; };
    for (Index source = 0; source < known; ++source) {
      for (int step = -kSemitones; step <= kSemitones; ++step) {
        start_.append(bands.transposed(atoms[source], step), source, surcharge(source));
      }
    }
    if (bias.free_bases > 0) {
      start_.append(free_bases(bands.count(), bias.free_bases, model.seed, known), known,
                    surcharge(known));
    }
    start_.votes = Eigen::ArrayXf::Constant(start_.owners.back() + 1, bias.kept);
    start_.votes[favourite] = 1;
  }

  // NMF's own update would learn to dodge the surcharges, so free bases too move by adaptation.
  // `magnitudes` may stop short of the top bands.
  [[nodiscard]] Dictionary fit(const Grid& magnitudes, const Progress& progress) const {
    constexpr int kRounds = 20;
    constexpr int kSettlingRounds = 8;
    constexpr int kIterationsPerRound = 2;
    Factors originals{start_.bases.topRows(magnitudes.rows()), {}};
    normalise(originals);
    Dictionary dictionary = start_;
    dictionary.bases = originals.bases;
    Grid activations;
    for (int round = 0; round < kRounds; ++round) {
      activations = dictionary
                        .fit(magnitudes, dictionary.bases.cols(), kIterationsPerRound,
                             std::move(activations), progress.step(round, kRounds))
                        .activations;
      dictionary.adapt(originals.bases, anchors(round >= kSettlingRounds), magnitudes, activations);
    }
    return dictionary;
  }

  // From 0 to 1, that the favourite dominates. `rival` is an example of another source, or null.
  [[nodiscard]] float certainty(const Grid& magnitudes, const Grid* rival,
                                const Progress& progress) const {
    // Broad treble would draw the few free bases away from where the power is. Its own turn comes
    // last, in case a source is heard only there.
    constexpr double kTreble = 5600;  // Hz
    const Index body = std::max<Index>(bands_.count_below(kTreble), 1);
    const Grid low = magnitudes.topRows(body);
    float margin = lead(low, progress.step(0, 3)) - bias_.bar;
    if (margin > 0 && rival != nullptr) {
      const Grid both = with_decoy(low, rival->topRows(body));
      margin = std::min(margin, kDeafLead - lead(both, progress.step(1, 3)));
    }
    if (margin > 0 && body < bands_.count()) {
      margin = std::min(margin, lead(magnitudes, progress.step(2, 3)) - bias_.bar);
    }
    return margin > 0 ? std::min(margin / kLeadUntilCertain, 1.0F) : 0;
  }

 private:
  // The favourite's level over all the others, in dB.
  [[nodiscard]] float lead(const Grid& magnitudes, const Progress& progress) const {
    const Dictionary trial = fit(magnitudes, progress);
    const Grid share =
        trial.shares(trial.activations_in(magnitudes), start_.votes.size())[favourite_];
    Grid powers = magnitudes.square();
    for (Index band = 0; band < powers.rows(); ++band) {
      powers.row(band) /= static_cast<float>(bands_.width(band));
    }
    const float others = ((1 - share).max(1e-6F) * powers).sum();
    return 10 * std::log10((share * powers).sum() / others);
  }

  // The favourite may stray from its example, once the activations have settled.
  [[nodiscard]] Eigen::ArrayXf anchors(bool has_settled) const {
    constexpr float kNone = 1e-9F;
    constexpr float kLoose = 1.5F;
    constexpr float kTight = 1000;
    const Index rank = start_.bases.cols();
    const Index examples = rank - bias_.free_bases;
    const auto per_source = static_cast<float>(std::ranges::count(start_.owners, 0));
    Eigen::ArrayXf anchors = Eigen::ArrayXf::Constant(rank, kNone);
    for (Index k = 0; k < examples; ++k) {
      anchors[k] = (has_settled && start_.owners[k] == favourite_ ? kLoose : kTight) / per_source;
    }
    return anchors;
  }

  Bias bias_;
  Index favourite_;
  const Bands& bands_;
  Dictionary start_;
};

}  // namespace

std::optional<Dominance> find_dominance(const Grid& magnitudes, const Grid& some_frames,
                                        const Guidance& guidance, const Eigen::ArrayXf& levels,
                                        const Bands& bands, const SeparationOptions& options,
                                        const Progress& progress) {
  constexpr int kParts = 24;
  constexpr int kPartIterations = 40;
  NmfOptions model;
  model.iterations = kPartIterations;
  model.seed = options.seed;
  const Index known = std::ssize(guidance.examples);
  std::vector<Grid> atoms(known);
  parallel_for(known, [&](Index source) {
    atoms[source] = parts_of(guidance.examples[source], options.rank.value_or(kParts), model);
  });

  std::vector<Index> by_level(known);
  std::iota(by_level.begin(), by_level.end(), 0);
  std::ranges::stable_sort(by_level, std::greater{}, [&](Index source) { return levels[source]; });
  const BiasedFit biased(guidance.has_rest ? kOverRest : kOverExamples, by_level[0], atoms, bands,
                         model);
  const Grid* rival = known > 1 ? &guidance.examples[by_level[1]] : nullptr;
  const float certainty = biased.certainty(some_frames, rival, progress.part(0, 0.5));
  if (certainty == 0) return std::nullopt;
  return Dominance{biased.fit(magnitudes, progress.part(0.5, 1)), certainty};
}

}  // namespace stemfill
