#include "restore/complete/narration.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "restore/complete/tuning.h"

namespace stemfill {
namespace {

double decibels_of(double gain) { return 20 * std::log10(std::abs(gain)); }

// Such as "3.2 dB louder and 6.8 ms (300 samples) early"; empty if nothing is worth telling.
std::string describe_placement(const Placement& placement, int rate) {
  std::vector<std::string> parts;
  if (const double decibels = decibels_of(placement.gain); std::abs(decibels) >= 0.05) {
    parts.push_back(
        fmt::format("{:.1f} dB {}", std::abs(decibels), decibels > 0 ? "louder" : "quieter"));
  }
  if (placement.gain < 0) parts.emplace_back("inverted");
  if (const Index samples = std::abs(placement.delay); samples > 0) {
    parts.push_back(fmt::format("{:.1f} ms ({} samples) {}",
                                1000.0 * static_cast<double>(samples) / rate, samples,
                                placement.delay > 0 ? "late" : "early"));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

void narrate_placements(const CompleteInputs& inputs, const CompleteOptions& options,
                        CompleteSummary& summary) {
  for (std::size_t n = 0; n < inputs.stems.size(); ++n) {
    const std::string how =
        describe_placement(summary.placements[n], inputs.stems[n]->shape().rate);
    if (how.empty()) continue;
    summary.notes.push_back(
        fmt::format("{} is {}, measured against {}. {}", inputs.stems[n]->name(), how,
                    inputs.mixture != nullptr ? "the mixture" : inputs.stems.front()->name(),
                    options.add_up ? "That was undone, so that the stems add up."
                                   : "That was allowed for, and its output stays so."));
  }
  if (options.add_up) summary.notes.emplace_back("The stems now add up to the mixture exactly.");
}

std::string_view describe_doubt(double doubt) {
  if (doubt < kPoorDoubt / 4) return "mostly right, and were trusted";
  return doubt < 3 * kPoorDoubt / 4 ? "sometimes wrong, and were followed with care"
                                    : "often wrong, and were followed loosely";
}

std::string why_clean(const CompleteInputs& inputs, const StftOptions& known,
                      const StemSurvey& survey, bool is_contested) {
  constexpr double kShortestSeconds = 0.25;
  if (inputs.is_lone() && inputs.masks.empty()) {
    return "a stem cannot be improved without its `mixture`";
  }
  if (!is_contested) return "no two of them ever sound at once, so nothing can be missing from one";
  if (inputs.is_lone()) {
    return "its mask is soft, and such a stem cannot be improved without its `mixture`";
  }
  if (completed_shape(inputs).seconds() < kShortestSeconds) {
    return "they are too short to tell how they were made";
  }
  std::string reason =
      "no trace of a mask or a separator shows, so they seem clean, or much edited";
  if (!known.size || !known.hop)
    reason += ". If an unusual STFT cut them, give its `window_size` and `hop`";
  if (survey.residual == StemSurvey::Residual::kMissingSource && inputs.stems.size() > 1) {
    reason += ". The mixture holds a sound that none of them has";
  } else if (survey.residual == StemSurvey::Residual::kMastering) {
    reason += ". The mixture differs from their sum as a mastered one does";
  }
  return reason;
}

}  // namespace

std::string unchanged_stem_warning(const AudioSource& stem, std::string_view reason) {
  return fmt::format("{} passes through unchanged: {}", stem.name(), reason);
}

void narrate_filling(const CompleteInputs& inputs, const CompleteOptions& options,
                     const MaskCut& cut, bool is_gate, CompleteSummary& summary) {
  constexpr double kAudibleFloor = 0.004;
  constexpr double kWorthTelling = 0.005;
  if (summary.unchanged == 1 && !inputs.is_lone()) {
    summary.warnings.emplace_back(
        "found no holes, so the stems pass through unchanged: they only take turns, in time or in "
        "frequency, or no mask explains them");
    return;
  }
  summary.notes.push_back(fmt::format(
      "These stems were cut with binary masks, which leave holes: {}.", cut.stft.describe()));
  if (const int rate = inputs.stems.front()->shape().rate; cut.rate != rate) {
    summary.notes.push_back(fmt::format(
        "That fits them at {} Hz, so they were resampled since. The outputs stay at {} Hz.",
        cut.rate, rate));
  }
  if (!cut.levels.empty() && cut.levels.front().low > kAudibleFloor) {
    summary.notes.push_back(
        fmt::format("The holes let through the other stems at {:.0f} dB, which was taken out as "
                    "far as is safe.",
                    decibels_of(cut.levels.front().low / cut.levels.front().high)));
  }
  if (cut.is_noisy()) {
    summary.notes.emplace_back(
        "Noise blurs the masks, as after lossy coding or mastering, so expect a smaller gain.");
  }
  narrate_placements(inputs, options, summary);
  if (is_gate) {
    summary.notes.emplace_back(
        "The masks are those of a noise gate, whose hard edges were softened. Expect about 1 dB.");
  } else if (summary.doubt && !options.doubt) {
    summary.notes.push_back(
        fmt::format("The holes were filled. The masks seem {}.", describe_doubt(*summary.doubt)));
  }

  if (summary.unchanged < kWorthTelling) return;
  summary.warnings.push_back(
      fmt::format("{:.0f}% of the audio passes through unchanged: {}", 100 * summary.unchanged,
                  inputs.is_lone() ? "at this STFT, a stem cannot be improved without its `mixture`"
                                   : "no holes show there"));
}

void narrate_refinement(const CompleteInputs& inputs, const CompleteOptions& options,
                        const StemSurvey& survey, bool is_contested, CompleteSummary& summary) {
  if (survey.is_clean() || options.keep_soft || options.method) {
    const std::string reason =
        survey.is_clean() ? why_clean(inputs, options.stft, survey, is_contested)
        : options.method
            ? "they are a separator's, and a `method` only fills the holes of binary masks"
            : "they are a separator's, and `keep_soft` was given";
    if (summary.unchanged > 0) {
      summary.warnings.push_back("found no holes, so the stems pass through unchanged: " + reason);
    }
    return narrate_placements(inputs, options, summary);
  }

  summary.notes.emplace_back(
      "These stems come from a separator, and no binary masks were found in them. "
      "They were refined, which as a rule "
      "gains a few tenths of a dB.");
  for (std::size_t n = 0; n < inputs.stems.size() && !options.add_up; ++n) {
    if (survey.is_separated[n]) continue;
    summary.warnings.push_back(
        unchanged_stem_warning(*inputs.stems[n], "it seems clean or silent"));
  }
  if (!survey.fits_mixture() && !options.add_up) {
    summary.notes.emplace_back(
        "The mixture has another level or mastering than they have, or is another recording, so "
        "they got nothing from it.");
  } else if (survey.cutoff) {
    summary.notes.push_back(fmt::format(
        "They end at {:.1f} kHz, and got the mixture's sound above that.", *survey.cutoff / 1000));
  }
  if (survey.residual == StemSurvey::Residual::kMissingSource && inputs.stems.size() > 1 &&
      !options.add_up) {
    summary.notes.emplace_back(
        "The mixture holds a sound that none of them has, which was left out of them.");
  }
  narrate_placements(inputs, options, summary);
}

}  // namespace stemfill
