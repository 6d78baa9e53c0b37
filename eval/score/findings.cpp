#include "score/findings.h"

namespace stemfill {
namespace {

/// Findings with the samples that they rest on.
struct FindingList {
  void add(Finding finding, const ScoreSamples::ByTrack& scores) {
    Sample sample = defined_scores(scores, finding.metric);
    if (sample.empty()) return;
    finding.tracks = std::ssize(sample);
    if (!finding.versus.empty()) finding.p = signed_rank_p(sample);
    findings.push_back(std::move(finding));
    samples.push_back(std::move(sample));
  }

  void adjust_from(std::size_t first) {
    const auto family = std::span(findings).subspan(first);
    std::vector<double> p_values;
    for (const Finding& finding : family) p_values.push_back(finding.p);
    for (std::size_t i = 0; const double p : holm_adjusted(p_values)) family[i++].holm_p = p;
  }

  std::vector<Finding> conclude() {
    for (std::size_t i = 0; const Averages& averages : bootstrap_averages(std::move(samples))) {
      findings[i++].averages = averages;
    }
    return std::move(findings);
  }

  std::vector<Finding> findings;
  std::vector<Sample> samples;
};

}  // namespace

Findings findings_of(const Study& study, const std::vector<Metric>& metrics) {
  if (!study.is_data_set()) return {};
  const ScoreSamples samples(study);
  const std::vector<std::string>& names = samples.systems;
  FindingList systems;
  FindingList differences;
  for (const Metric metric : metrics) {
    const std::size_t first = differences.findings.size();
    for (const auto& [stem, records, is_mean] : samples.stems) {
      for (std::size_t one = 0; one < names.size(); ++one) {
        systems.add({metric, stem, names[one], "", 0}, records[one].ranked);
        for (std::size_t other = 0; other < one; ++other) {
          // Over the baseline, the difference is the system's own improvement.
          const bool is_baseline = other == 0 && names.size() > study.systems.size();
          differences.add({metric, stem, names[one], names[other], 0},
                          in_common_tracks(is_baseline ? records[one].ranked : records[one].known,
                                           records[other].known, std::minus()));
        }
      }
    }
    differences.adjust_from(first);
  }
  return {systems.conclude(), differences.conclude()};
}

}  // namespace stemfill
