#include "report/audio_reports.h"

#include "report/waveforms.h"
#include "score/scenario.h"

namespace stemfill::report {
namespace {

constexpr double kRepairWindowSeconds = 0.023;  // short enough to show a dropout
constexpr std::size_t kMostFaultRows = 20;

std::vector<ScoreTable> fault_tables(const std::vector<Label>& faults) {
  if (faults.empty()) return {};
  ScoreTable table{faults.size() > kMostFaultRows
                       ? fmt::format("The first {} of {} faults", kMostFaultRows, faults.size())
                       : "Faults",
                   {{"kind", "at (s)", "length (ms)"}}};
  for (const Label& fault : std::span(faults).first(std::min(faults.size(), kMostFaultRows))) {
    table.rows.push_back({fault.text, fmt::format("{:.3f}", fault.start),
                          fmt::format("{:.2f}", 1000 * (fault.end - fault.start))});
  }
  return {table};
}

/// A fault that lasts for much of the recording, as clipping often does, would hide the others.
Holes tinted_faults(std::vector<Label> faults, double seconds) {
  constexpr double kLargestShare = 0.25;
  const auto left_out = std::erase_if(faults, [&](const Label& fault) {
    return fault.end - fault.start > kLargestShare * seconds;
  });
  if (faults.empty()) return {};
  return {left_out > 0 ? "the shorter faults" : "the faults", {}, std::move(faults)};
}

/// Both versions are as long as the later one.
Section before_and_after(const AudioSource& before, const AudioSource& after) {
  const Interval all{0, after.shape().length};
  return {stem_name(before), {{"Before", {{&before}, all}}, {"After", {{&after}, all}}}};
}

}  // namespace

Report completion_report(const AudioSources& stems, const AudioSources& completed, bool has_holes) {
  Report report{.title = "Completed stems", .rate = completed.front()->shape().rate};
  for (std::size_t n = 0; n < stems.size(); ++n) {
    Section& section = report.sections.emplace_back(before_and_after(*stems[n], *completed[n]));
    section.add_difference("Added or removed", 1, 0);
    if (!has_holes) continue;
    section.holes = {"holes that were audibly filled, by 3 dB or more", section.versions[1].audio};
  }
  return report;
}

Report separation_report(const AudioSource& mixture, const AudioSources& stems,
                         const std::vector<std::string>& names) {
  const Interval all{0, mixture.shape().length};
  Report report{.title = "Stems of " + stem_name(mixture), .rate = mixture.shape().rate};
  for (std::size_t stem = 0; stem < stems.size(); ++stem) {
    report.sections.push_back(
        {names[stem], {{"Mixture", {{&mixture}, all}}, {"Stem", {{stems[stem]}, all}}}});
    report.sections.back().add_difference("Removed", 0, 1);
  }
  return report;
}

Report bleed_report(const AudioSources& tracks, const AudioSources& cleaned) {
  Report report{.title = "Tracks without bleed", .rate = tracks.front()->shape().rate};
  for (std::size_t n = 0; n < tracks.size(); ++n) {
    report.sections.push_back(before_and_after(*tracks[n], *cleaned[n]));
    report.sections.back().add_difference("Removed", 0, 1);
  }
  return report;
}

Report repair_report(const AudioSource& damaged, const AudioSource& repaired,
                     const std::vector<Label>& faults) {
  Section section = before_and_after(damaged, repaired);
  section.add_difference("Added or removed", 1, 0);
  section.details = fault_waveforms(damaged, repaired, faults);
  section.holes = tinted_faults(faults, damaged.shape().seconds());
  return {.title = "Repair of " + section.name,
          .rate = damaged.shape().rate,
          .window_seconds = kRepairWindowSeconds,
          .tables = fault_tables(faults),
          .sections = {section}};
}

}  // namespace stemfill::report
