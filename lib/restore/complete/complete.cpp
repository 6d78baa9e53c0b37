#include "stemfill/restore/complete/complete.h"

#include <algorithm>
#include <deque>

#include "restore/complete/hole_filling.h"
#include "restore/complete/narration.h"
#include "restore/complete/refinement.h"
#include "restore/complete/split_search.h"

namespace stemfill {
namespace {

// The views' sinks: the caller's own where a stem is its own view.
class ViewSinks {
 public:
  ViewSinks(const AudioSources& stems, const AudioSources& views, const Placements& placements,
            AudioSinks sinks)
      : sinks_(std::move(sinks)) {
    for (std::size_t n = 0; n < stems.size(); ++n) {
      if (stems[n] == views[n]) continue;
      sinks_[n] = &restoring_.emplace_back(*stems[n], *views[n], placements[n], *sinks_[n]);
    }
  }

  [[nodiscard]] const AudioSinks& get() const { return sinks_; }

 private:
  AudioSinks sinks_;
  std::deque<RestoringSink> restoring_;
};

void check_request(const CompleteInputs& inputs, const CompleteOptions& options,
                   const AudioSinks& sinks) {
  if (sinks.size() != inputs.stems.size()) throw UsageError("each stem needs one sink");
  if (inputs.is_lone() && inputs.masks.empty()) {
    throw UsageError(
        "{} is alone, and does not show where its holes are; give the other stems too, or the "
        "mixture, or its mask",
        inputs.stems.front()->name());
  }
  if (options.add_up && inputs.stems.size() == 1) {
    throw UsageError("`add_up` would turn a lone stem into its mixture; give the other stems too");
  }
}

// Adding up to a mixture that has ended would silence the stems.
void require_whole_mixture(const AudioSource& mixture, const AudioShape& shape,
                           const Placements& placements) {
  constexpr double kPadding = 0.25;  // seconds: more than a codec or a separator adds
  const Index delay = std::ranges::max(placements, {}, &Placement::delay).delay;
  const Index missing = shape.length - std::max<Index>(delay, 0) - mixture.shape().length;
  const double seconds = static_cast<double>(missing) / shape.rate;
  if (seconds > kPadding) {
    throw UsageError("{} ends {:.1f} s before the stems; `add_up` needs all of the mixture",
                     mixture.name(), seconds);
  }
}

// Has one sink, placement and share of holes for each stem of the split.
CompleteSummary complete_split(const Split& split, const AudioShape& shape, CompleteOptions options,
                               const AudioSinks& sinks, const Progress& progress) {
  const CompleteInputs& given = split.inputs;
  const Identification& found = split.found;
  StemViews views;
  const CompleteInputs placed = views.placed(given, found.placements, shape.length);
  // Stems that are to sum to the mixture must take its level and timing.
  options.add_up = options.add_up && given.mixture != nullptr;
  if (options.add_up) require_whole_mixture(*given.mixture, shape, found.placements);
  const ViewSinks outputs(options.add_up ? placed.stems : given.stems, placed.stems,
                          found.placements, sinks);

  CompleteSummary summary;
  summary.warnings = split.warnings;
  summary.placements = found.placements;
  summary.cut_rate = found.cut ? found.cut->rate : shape.rate;
  summary.holes.resize(given.stems.size());
  if (found.cut) {
    const CompletionCounts counts =
        fill_holes(placed, shape, *found.cut, options, outputs.get(), progress);
    summary.stft = found.cut->stft;
    summary.unchanged = options.add_up ? 0 : 1 - counts.explained / counts.channels;
    if (counts.explained > 0) {
      Eigen::ArrayXd::Map(summary.holes.data(), counts.holes.size()) =
          counts.holes / counts.explained;
      if (!options.method && !given.is_lone() && counts.gated < counts.explained) {
        summary.doubt = counts.doubt / (counts.explained - counts.gated);
      }
    }
    narrate_filling(given, options, *found.cut, 2 * counts.gated > counts.explained, summary);
    return summary;
  }

  const StemSurvey& survey = *split.survey;
  StemSurvey applied = survey;
  // The papers' methods fill holes and do nothing else.
  if (options.keep_soft || options.method) applied.is_separated.assign(given.stems.size(), false);
  refine_stems(placed.stems, placed.mixture, shape, applied, options.add_up, outputs.get(),
               progress);
  if (!applied.is_clean() || options.add_up) summary.unchanged = 0;
  narrate_refinement(given, options, survey, found.contest.has_value(), summary);
  return summary;
}

// `count` default values, but for `values` at these `places`.
template <class Value>
std::vector<Value> scattered(const std::vector<Value>& values, const std::vector<Index>& places,
                             std::size_t count) {
  std::vector<Value> all(count);
  for (std::size_t n = 0; n < places.size(); ++n) all[places[n]] = values[n];
  return all;
}

}  // namespace

AudioShape completed_shape(const CompleteInputs& inputs) {
  constexpr Index kAnyLength = std::numeric_limits<Index>::max();
  require_range("the number of stems", static_cast<double>(inputs.stems.size()), 1, kMaxStems);
  const AudioShape shape = common_shape(inputs.stems, kAnyLength);
  if (inputs.mixture != nullptr) {
    StemViews views;
    common_shape({inputs.stems.front(), views.conformed(inputs, shape).mixture}, kAnyLength);
  }
  return shape;
}

CompleteSummary complete(const CompleteInputs& inputs, const CompleteOptions& options,
                         const AudioSinks& sinks, const Progress& progress) {
  constexpr double kSearchShare = 0.1;
  options.validate();
  const AudioShape shape = completed_shape(inputs);
  check_request(inputs, options, sinks);
  StemViews views;
  const CompleteInputs given = views.conformed(inputs, shape);
  std::optional<GivenMasks> masks;
  if (!given.masks.empty()) masks.emplace(given, shape, options.stft);

  const Split split =
      find_split(given, shape, options, masks ? &*masks : nullptr, progress.part(0, kSearchShare));

  AudioSinks of_parts;
  BlockPlan others{shape};
  AudioSinks of_others;
  for (Index n = 0; n < std::ssize(sinks); ++n) {
    if (std::ranges::count(split.places, n) > 0) {
      of_parts.push_back(sinks[n]);
    } else {
      others.originals.push_back(given.stems[n]);
      of_others.push_back(sinks[n]);
    }
  }
  if (!of_others.empty())
    run_blocks(others, {}, of_others, progress.part(kSearchShare, kSearchShare));
  CompleteSummary summary =
      complete_split(split, shape, options, of_parts, progress.part(kSearchShare, 1));
  summary.placements = scattered(summary.placements, split.places, sinks.size());
  summary.holes = scattered(summary.holes, split.places, sinks.size());
  return summary;
}

}  // namespace stemfill
