#include "score/samples.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "score/stem_names.h"

namespace stemfill {
namespace {

using ByTrack = ScoreSamples::ByTrack;
using Record = ScoreSamples::Record;

/// `scores`, with −∞ for each that is undefined here but not in `attainable`.
Scores or_worst(Scores scores, const Scores& attainable) {
  for (const auto& [name, metric] : kMetricNames) {
    if (std::isnan(scores[metric]) && !std::isnan(attainable[metric])) {
      scores[metric] = -std::numeric_limits<double>::infinity();
    }
  }
  return scores;
}

Scores median_over(const ByTrack& tracks) {
  std::vector<Scores> all;
  for (const auto& [track, scores] : tracks) all.push_back(scores);
  return median_scores(all);
}

/// Collects what all systems made of one stem.
class StemTally {
 public:
  StemTally(std::string name, std::size_t systems)
      : stem_{std::move(name), std::vector<Record>(systems)}, failed_(systems) {}

  void add(std::size_t system, const Path& track, const StemScores& scores) {
    stem_.systems[system].known[track] = scores.estimate.scores;
    if (scores.estimate.is_mute) add_failure(system, track);
    attained_[track] = or_worst(attained_[track], scores.estimate.scores);
    if (!scores.baseline) return;
    stem_.systems[system].gains[track] = scores.improvement();
    stem_.systems.front().known.try_emplace(track, scores.baseline->scores);
  }
  void add_failure(std::size_t system, const Path& track) { failed_[system].insert(track); }

  /// The systems before `first` are baselines.
  ScoreSamples::Stem close(std::size_t first) {
    for (std::size_t system = 0; system < stem_.systems.size(); ++system) {
      Record& record = stem_.systems[system];
      record.ranked = record.known;
      if (system >= first && !record.known.empty()) rank_failures(record, failed_[system]);
    }
    return std::move(stem_);
  }

 private:
  void rank_failures(Record& record, const std::set<Path>& failed) const {
    const auto rank_last = [&](const Path& track, const Scores& attainable) {
      record.ranked[track] = or_worst(record.ranked[track], attainable);
      if (!record.gains.empty()) record.gains[track] = or_worst(record.gains[track], attainable);
      ++record.failures;
    };
    const Scores ever_attained = median_over(attained_);
    for (const Path& track : failed) {
      rank_last(track, ever_attained);
      record.known[track] = record.ranked[track];
    }
    for (const auto& [track, attained] : attained_) {
      const bool is_defined = !std::isnan(attained[Metric::kSdr]);
      if (is_defined && !record.known.contains(track)) rank_last(track, attained);
    }
  }

  ScoreSamples::Stem stem_;
  std::vector<std::set<Path>> failed_;
  ByTrack attained_;  ///< defined where any system's score is
};

/// Undefined where any stem is, so that every track's mean is of the same stems.
ByTrack mean_over(const std::vector<ScoreSamples::Stem>& stems, std::size_t system,
                  ByTrack Record::*part) {
  ByTrack mean = stems.front().systems[system].*part;
  for (std::size_t count = 1; count < stems.size(); ++count) {
    const double share = 1 / static_cast<double>(count + 1);
    mean = in_common_tracks(mean, stems[count].systems[system].*part,
                            [&](Scores sum, const Scores& next) {
                              for (const auto& [name, metric] : kMetricNames) {
                                sum[metric] = (1 - share) * sum[metric] + share * next[metric];
                              }
                              return sum;
                            });
  }
  return mean;
}

std::vector<OverallScores> scores_of_one_track(const ScoreSummary& summary) {
  std::vector<OverallScores> rows;
  for (const StemScores& stem : summary.stems) {
    rows.push_back({stem.name, stem.estimate.scores, {}, 1, stem.estimate.is_mute ? 1 : 0});
    if (stem.baseline) rows.back().improvement = stem.improvement();
  }
  return rows;
}

}  // namespace

ScoreSamples::ScoreSamples(const Study& study) {
  if (study.has_baseline()) systems.push_back(study.baseline_name);
  const std::size_t first = systems.size();
  for (const SystemScores& system : study.systems) systems.push_back(system.name);

  std::map<std::string, StemTally> tallies;
  const auto tally_of = [&](const std::string& stem, const Path& track) -> StemTally& {
    const std::string name = without_title(stem, track.filename().string());
    return tallies.try_emplace(common_name(name), name, systems.size()).first->second;
  };
  for (std::size_t place = first; place < systems.size(); ++place) {
    for (const auto& [track, summary] : study.systems[place - first].tracks) {
      for (const StemScores& stem : summary.stems)
        tally_of(stem.name, track).add(place, track, stem);
      for (const std::string& stem : summary.missed)
        tally_of(stem, track).add_failure(place, track);
    }
  }
  const auto is_absent = [](const Record& record) { return record.known.empty(); };
  for (auto& [name, tally] : tallies) stems.push_back(tally.close(first));
  std::erase_if(stems,
                [&](const Stem& stem) { return std::ranges::all_of(stem.systems, is_absent); });

  std::vector<Stem> shared = stems;
  std::erase_if(shared,
                [&](const Stem& stem) { return std::ranges::any_of(stem.systems, is_absent); });
  if (shared.size() < 2) return;
  stems.push_back({"(track mean)", {}, true});
  for (std::size_t place = 0; place < systems.size(); ++place) {
    stems.back().systems.push_back(
        {mean_over(shared, place, &Record::known), mean_over(shared, place, &Record::ranked), {}});
  }
}

Sample defined_scores(const ByTrack& scores, Metric metric) {
  Sample sample;
  for (const auto& [track, one] : scores) {
    if (!std::isnan(one[metric])) sample.push_back(one[metric]);
  }
  return sample;
}

std::vector<std::vector<OverallScores>> overall_scores(const Study& study) {
  std::vector<std::vector<OverallScores>> systems;
  if (!study.is_data_set()) {
    for (const SystemScores& system : study.systems) {
      systems.push_back(scores_of_one_track(system.tracks.front().summary));
    }
    return systems;
  }
  systems.resize(study.systems.size());
  for (const ScoreSamples::Stem& stem : ScoreSamples(study).stems) {
    const auto records = std::span(stem.systems).last(systems.size());
    for (std::size_t system = 0; system < systems.size() && !stem.is_mean; ++system) {
      const auto& [known, ranked, gains, failures] = records[system];
      if (known.empty()) continue;
      systems[system].push_back({stem.name, median_over(ranked), {}, std::ssize(ranked), failures});
      if (!gains.empty()) systems[system].back().improvement = median_over(gains);
    }
  }
  return systems;
}

}  // namespace stemfill
