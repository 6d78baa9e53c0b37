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

}  // namespace

Report completion_report(const AudioSources& stems, const AudioSources& completed, bool has_holes) {
  const AudioShape& shape = completed.front()->shape();
  const Interval all{0, shape.length};
  Report report{.title = "Completed stems", .rate = shape.rate};
  for (std::size_t stem = 0; stem < stems.size(); ++stem) {
    const Excerpt after({completed[stem]}, all);
    Section section{stem_name(*stems[stem]), {{"Before", {{stems[stem]}, all}}, {"After", after}}};
    section.add_difference("Added or removed", 1, 0);
    if (has_holes) section.holes = {"holes that were audibly filled, by 3 dB or more", after};
    report.sections.push_back(std::move(section));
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
    const Interval all{0, tracks[n]->shape().length};
    report.sections.push_back(
        {stem_name(*tracks[n]), {{"Before", {{tracks[n]}, all}}, {"After", {{cleaned[n]}, all}}}});
    report.sections.back().add_difference("Removed", 0, 1);
  }
  return report;
}

Report repair_report(const AudioSource& damaged, const AudioSource& repaired,
                     const std::vector<Label>& faults) {
  const Interval all{0, damaged.shape().length};
  Section section{stem_name(damaged),
                  {{"Before", {{&damaged}, all}}, {"After", {{&repaired}, all}}}};
  section.add_difference("Added or removed", 1, 0);
  section.details = fault_waveforms(damaged, repaired, faults);
  section.holes = tinted_faults(faults, static_cast<double>(all.size()) / damaged.shape().rate);
  return {.title = "Repair of " + section.name,
          .rate = damaged.shape().rate,
          .window_seconds = kRepairWindowSeconds,
          .tables = fault_tables(faults),
          .sections = {section}};
}

}  // namespace stemfill::report
