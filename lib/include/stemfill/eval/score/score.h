#pragma once

// BSS-Eval and SI-SDR of one track, with the numbers of mir_eval and museval.
//
//   peer                              variant    further options
//   bss_eval_sources                  kSources   pairing kBest or kOrder
//   bss_eval_images                   kImages    the same
//   bss_eval_*_framewise              either     refit, window, hop; kBestPerWindow or kOrder
//   museval.evaluate                  kMuseval   window, hop, kOrder; refit for mode "v3"
//
// Where those refuse a silent stem, we score the others. Where they give a lone reference an
// infinite SIR, ours is undefined.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stemfill/core/interval.h"
#include "stemfill/core/progress.h"
#include "stemfill/eval/score/scores.h"
#include "stemfill/io/audio.h"

namespace stemfill {

enum class ScoreVariant {
  kSources,  ///< forgives any filtering of the stem; on several channels, the mean over them
  kImages,   ///< counts filtering and panning as errors, and adds the ISR
  kMuseval,  ///< kImages in windows that are cut before filtering: BSS-Eval version 4
};
inline constexpr Names<ScoreVariant, 3> kScoreVariantNames{{{"sources", ScoreVariant::kSources},
                                                            {"images", ScoreVariant::kImages},
                                                            {"museval", ScoreVariant::kMuseval}}};

/// Which estimate belongs to which reference.
enum class Pairing {
  kName,           ///< by the words in the names; the rest as kBest, if they are alike
  kOrder,          ///< as they are listed
  kBest,           ///< the permutation with the highest mean SIR
  kBestPerWindow,  ///< kBest anew in each window; needs `refit`
};
inline constexpr Names<Pairing, 4> kPairingNames{{{"name", Pairing::kName},
                                                  {"order", Pairing::kOrder},
                                                  {"best", Pairing::kBest},
                                                  {"best-per-window", Pairing::kBestPerWindow}}};

/// What to do about an estimate that is late or early, as a decoded MP3 is.
enum class LagPolicy { kIgnore, kReport, kAlign };
inline constexpr Names<LagPolicy, 3> kLagPolicyNames{
    {{"ignore", LagPolicy::kIgnore}, {"report", LagPolicy::kReport}, {"align", LagPolicy::kAlign}}};

/// A length of time, in samples or in seconds, since the tracks of a data set may differ in rate.
struct Duration {
  double value = 0;
  bool in_seconds = false;

  static Duration samples(Index count) { return {static_cast<double>(count), false}; }
  static Duration seconds(double count) { return {count, true}; }
  /// Reads "44100" or "1.5s".
  static Duration parse(std::string_view text, std::string_view option);
};

struct ScoreOptions {
  /// Unset: kSources for mono, kImages otherwise.
  std::optional<ScoreVariant> variant;
  Pairing pairing = Pairing::kName;
  LagPolicy lag = LagPolicy::kReport;
  /// Taps of the causal filters through which an estimate may be explained.
  Index filter_length = 512;

  /// With a window, a hop, `refit` or kMuseval, a stem's score is the median over windows. A last
  /// partial window is dropped. Unset: one second.
  std::optional<Duration> window;
  /// Unset: the window.
  std::optional<Duration> hop;
  /// Fits the filters anew in each window (BSS-Eval version 3) and not once for the whole track.
  bool refit = false;
  /// As in the peers, a window in which one stem is silent is left out for all. This keeps it for
  /// the others.
  bool keep_windows = false;
  /// Scores windows as well where the stem's score is that of the whole track.
  bool curves = false;

  /// Only SDR and SI-SDR, which need no other reference, and with kImages no filter at all.
  bool sdr_only = false;
};

/// One track. All share rate and channels; lengths that differ a little are fitted to the
/// references'. A stem's name is that of its source, without folder and extension.
///
/// When pairing by name, estimates that stand for several references are scored against their sum:
/// `accompaniment` (or `no_vocals`, `instrumental`) beside `vocals`, as in museval, `no_drums` and
/// its like, and `rest`.
struct ScoreInputs {
  AudioSources references;
  AudioSources estimates;
  /// Earlier estimates to improve on. They are paired in the same way.
  AudioSources baseline = {};
  /// Or the mixture, which is then the baseline of every stem. Beside a single reference, the rest
  /// of it is the interference.
  const AudioSource* mixture = nullptr;
};

/// How well one estimate matches its reference.
struct EstimateScores {
  std::string name;
  /// Its place in ScoreInputs::estimates or ::baseline.
  Index index = 0;
  /// The same, or the places of several that were added up.
  std::vector<Index> parts;
  /// Whether it is silent although its reference sounds.
  bool is_mute = false;
  /// Samples by which it was found late, or early if negative.
  Index lag = 0;
  Scores scores;
  /// Why each undefined score is so.
  std::map<Metric, std::string> reasons;
  /// One for each of ScoreSummary::windows.
  std::vector<Scores> windows;
  /// `index` in each window; it varies only with Pairing::kBestPerWindow.
  std::vector<Index> window_indices;
};

struct StemScores {
  std::string name;
  /// The places in ScoreInputs::references of the reference, or of those that add up to it.
  std::vector<Index> references;
  EstimateScores estimate;
  std::optional<EstimateScores> baseline;

  /// Undefined without a baseline.
  [[nodiscard]] Scores improvement() const {
    return baseline ? estimate.scores - baseline->scores : Scores();
  }
};

struct ScoreSummary {
  ScoreVariant variant = ScoreVariant::kSources;
  AudioShape shape;
  /// Those that were computed.
  std::vector<Metric> metrics;
  /// Whether the stems' scores are medians over `windows`.
  bool is_median = false;
  std::vector<Interval> windows;
  /// One for each reference that has an estimate: sorted by name when paired by name, otherwise in
  /// the order of the references.
  std::vector<StemScores> stems;
  /// The references that sound, but that none of the estimates left over resembles.
  std::vector<std::string> missed;
  /// What the user should know: lengths fitted, lags, stems left over, scores undefined.
  std::vector<std::string> notes;
};

/// Throws a UsageError for options that no data could satisfy.
void validate(const ScoreOptions& options);

/// Reads the sources block by block, so memory does not grow with their length.
ScoreSummary score(const ScoreInputs& inputs, const ScoreOptions& options = {},
                   const Progress& progress = {});

/// What score() gives for each system, with the work on the references and the baseline done once.
/// The systems differ only in their estimates. Throws if any of them cannot be scored.
std::vector<ScoreSummary> score_systems(std::span<const ScoreInputs> systems,
                                        const ScoreOptions& options = {},
                                        const Progress& progress = {});

}  // namespace stemfill
