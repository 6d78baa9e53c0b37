#include "score/findings.h"

#include <algorithm>
#include <cmath>

#include "score/stem_names.h"

namespace stemfill {
namespace {

using ByTrack = ScoreSamples::ByTrack;

/// `combine(left, right)` for each track that both have.
ByTrack in_common_tracks(const ByTrack& left, const ByTrack& right, const auto& combine) {
  ByTrack combined;
  for (const auto& [track, scores] : left) {
    if (right.contains(track)) combined[track] = combine(scores, right.at(track));
  }
  return combined;
}

/// Undefined where any stem is, so that every track's mean is of the same stems.
ByTrack mean_over(const std::vector<ScoreSamples::Stem>& stems, std::size_t system) {
  ByTrack mean = stems.front().systems[system];
  for (std::size_t count = 1; count < stems.size(); ++count) {
    const double share = 1 / static_cast<double>(count + 1);
    mean =
        in_common_tracks(mean, stems[count].systems[system], [&](Scores sum, const Scores& next) {
          for (const auto& [name, metric] : kMetricNames) {
            sum[metric] = (1 - share) * sum[metric] + share * next[metric];
          }
          return sum;
        });
  }
  return mean;
}

/// Findings with the samples that they rest on.
struct Inquiry {
  void add(Finding finding, const ByTrack& scores) {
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

ScoreSamples::ScoreSamples(const Study& study) {
  if (study.has_baseline()) systems.push_back(study.baseline_name);
  const std::size_t first = systems.size();
  for (const DataSetScores& system : study.systems) systems.push_back(system.name);

  std::map<std::string, Stem> by_name;
  for (std::size_t place = first; place < systems.size(); ++place) {
    for (const auto& [track, summary] : study.systems[place - first].tracks) {
      for (const StemScores& scores : summary.stems) {
        Stem& stem = by_name[common_name(scores.name)];
        if (stem.systems.empty()) stem = {scores.name, std::vector<ByTrack>(systems.size())};
        stem.systems[place][track] = scores.estimate.scores;
        if (scores.baseline) stem.systems.front().try_emplace(track, scores.baseline->scores);
      }
    }
  }
  for (auto& [name, stem] : by_name) stems.push_back(std::move(stem));

  std::vector<Stem> shared = stems;
  std::erase_if(
      shared, [](const Stem& stem) { return std::ranges::any_of(stem.systems, &ByTrack::empty); });
  if (shared.size() < 2) return;
  Stem& mean = stems.emplace_back();
  mean.name = "(track mean)";
  for (std::size_t place = 0; place < systems.size(); ++place) {
    mean.systems.push_back(mean_over(shared, place));
  }
}

Sample defined_scores(const ByTrack& scores, Metric metric) {
  Sample sample;
  for (const auto& [track, one] : scores) {
    if (!std::isnan(one[metric])) sample.push_back(one[metric]);
  }
  return sample;
}

Findings findings_of(const Study& study, const std::vector<Metric>& metrics) {
  if (!study.is_data_set()) return {};
  const ScoreSamples samples(study);
  const std::vector<std::string>& names = samples.systems;
  Inquiry systems;
  Inquiry differences;
  for (const Metric metric : metrics) {
    const std::size_t first = differences.findings.size();
    for (const auto& [stem, scores] : samples.stems) {
      for (std::size_t one = 0; one < names.size(); ++one) {
        systems.add({metric, stem, names[one], "", 0}, scores[one]);
        for (std::size_t other = 0; other < one; ++other) {
          differences.add({metric, stem, names[one], names[other], 0},
                          in_common_tracks(scores[one], scores[other], std::minus()));
        }
      }
    }
    differences.adjust_from(first);
  }
  return {systems.conclude(), differences.conclude()};
}

}  // namespace stemfill
