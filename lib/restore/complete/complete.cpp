#include "stemfill/restore/complete/complete.h"

#include <algorithm>
#include <deque>

#include "restore/complete/hole_filling.h"
#include "restore/complete/narration.h"
#include "restore/complete/refinement.h"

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
  if (inputs.stems.size() > 1) return;
  if (inputs.mixture == nullptr && inputs.masks.empty()) {
    throw UsageError(
        "{} is alone, and does not show where its holes are; give the other stems too, or the "
        "mixture, or its mask",
        inputs.stems.front()->name());
  }
  if (options.add_up) {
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

}  // namespace

AudioShape completed_shape(const CompleteInputs& inputs) {
  constexpr Index kAnyLength = std::numeric_limits<Index>::max();
  require_range("the number of stems", static_cast<double>(inputs.stems.size()), 1, kMaxStems);
  const AudioShape shape = common_shape(inputs.stems, kAnyLength);
  if (inputs.mixture != nullptr) {
    StemViews views;
    common_shape({inputs.stems.front(), views.resampled(inputs, shape.rate).mixture}, kAnyLength);
  }
  return shape;
}

CompleteSummary complete(const CompleteInputs& inputs, const CompleteOptions& options,
                         const AudioSinks& sinks, const Progress& progress) {
  constexpr double kSearchShare = 0.05;
  options.validate();
  const AudioShape shape = completed_shape(inputs);
  check_request(inputs, options, sinks);
  StemViews views;
  CompleteInputs given = views.resampled(inputs, shape.rate);
  std::optional<GivenMasks> masks;
  if (!given.masks.empty()) masks.emplace(given, shape, options.stft);

  const Identification found = identify(given, shape, options.stft, masks ? &*masks : nullptr,
                                        progress.part(0, kSearchShare));
  CompleteSummary summary;
  if (found.is_mixture_foreign) {
    summary.warnings.push_back(fmt::format(
        "{} was not used: none of the stems can be heard in it, so it is not their mixture",
        given.mixture->name()));
    given.mixture = nullptr;
  }
  const CompleteInputs placed = views.placed(given, found.placements, shape.length);
  // Stems that are to sum to the mixture must take its level and timing.
  const bool adds_up = options.add_up && given.mixture != nullptr;
  if (adds_up) require_whole_mixture(*given.mixture, shape, found.placements);
  const ViewSinks outputs(adds_up ? placed.stems : given.stems, placed.stems, found.placements,
                          sinks);

  summary.placements = found.placements;
  summary.cut_rate = found.cut ? found.cut->rate : shape.rate;
  summary.holes.resize(given.stems.size());
  const Progress rest = progress.part(kSearchShare, 1);
  if (found.cut) {
    const CompletionCounts counts =
        fill_holes(placed, shape, *found.cut, options, outputs.get(), rest);
    summary.stft = found.cut->stft;
    summary.unchanged = 1 - counts.explained / counts.channels;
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

  const StemSurvey survey = survey_stems(placed.stems, placed.mixture, shape, rest.part(0, 0.1));
  StemSurvey applied = survey;
  // The papers' methods fill holes and do nothing else.
  if (options.keep_soft || options.method) applied.is_separated.assign(given.stems.size(), false);
  refine_stems(placed.stems, placed.mixture, shape, applied, adds_up, outputs.get(),
               rest.part(0.1, 1));
  if (!applied.is_clean() || adds_up) summary.unchanged = 0;
  narrate_refinement(given, options, survey, found.is_contested, summary);
  return summary;
}

}  // namespace stemfill
