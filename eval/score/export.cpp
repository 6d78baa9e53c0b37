#include "score/export.h"

#include <fmt/format.h>

#include <cmath>

#include <nlohmann/json.hpp>

#include "io/table/records.h"

namespace stemfill {
namespace {

using Json = nlohmann::ordered_json;

// File names need not be UTF-8, which JSON must be.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

std::string key_of(Metric metric) { return std::string(name_of(kMetricNames, metric)); }
std::string improvement_key(Metric metric) { return key_of(metric) + "_improvement"; }

double seconds_of(Index samples, const ScoreSummary& summary) {
  return static_cast<double>(samples) / summary.shape.rate;
}

Json json_score(double value) {
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return std::isnan(value) ? Json() : Json(value);
}

/// Adds the scores to `stem`. `why(metric, is_improvement)` explains an undefined one.
void add_scores(Json& stem, const Scores& scores, const std::optional<Scores>& improvement,
                const std::vector<Metric>& metrics, const auto& why) {
  Json reasons;
  const auto add = [&](const std::string& key, Metric metric, double value, bool is_improvement) {
    stem[key] = json_score(value);
    if (std::isnan(value)) reasons[key] = why(metric, is_improvement);
  };
  for (const Metric metric : metrics) add(key_of(metric), metric, scores[metric], false);
  for (const Metric metric : metrics) {
    if (improvement) add(improvement_key(metric), metric, (*improvement)[metric], true);
  }
  if (!reasons.is_null()) stem["undefined"] = reasons;
}

Json json_stem(const StemScores& stem, const ScoreSummary& summary) {
  Json json{{"name", stem.name}, {"estimate", stem.estimate.name}};
  if (stem.baseline) json["baseline"] = stem.baseline->name;
  if (stem.estimate.lag != 0) json["lag"] = stem.estimate.lag;
  add_scores(json, stem.estimate.scores,
             stem.baseline ? std::optional(stem.improvement()) : std::nullopt, summary.metrics,
             [&](Metric metric, bool) -> std::string {
               if (stem.estimate.reasons.contains(metric)) return stem.estimate.reasons.at(metric);
               if (!stem.baseline->reasons.contains(metric)) return "both scores are infinite";
               return "in the baseline, " + stem.baseline->reasons.at(metric);
             });
  return json;
}

void add_track(Json& json, const ScoreSummary& summary) {
  json["stems"] = Json::array();
  for (const StemScores& stem : summary.stems) json["stems"].push_back(json_stem(stem, summary));
  if (summary.is_median) json["window_count"] = summary.windows.size();
  json["notes"] = summary.notes;
}

void add_data_set(Json& json, const DataSetScores& results) {
  for (const OverallScores& row : results.overall()) {
    Json stem{{"name", row.name}, {"tracks", row.tracks}};
    add_scores(stem, row.scores, row.improvement, results.tracks.front().summary.metrics,
               [](Metric, bool) { return "it is undefined in every track"; });
    json["stems"].push_back(std::move(stem));
  }
  for (const TrackScores& track : results.tracks) {
    json["tracks"].push_back({{"name", track.name.string()}});
    add_track(json["tracks"].back(), track.summary);
  }
  json["failures"] = Json::array();
  for (const TrackFailure& failure : results.failures) {
    json["failures"].push_back({{"name", failure.name.string()}, {"error", failure.message}});
  }
  json["notes"] = results.notes;
}

/// The columns that both CSV files end with.
class CsvScores {
 public:
  explicit CsvScores(const DataSetScores& results)
      : summary_(results.tracks.front().summary), has_baseline_(results.has_baseline()) {}

  [[nodiscard]] std::string header() const {
    std::string line = "variant";
    for (const Metric metric : summary_.metrics) line += "," + key_of(metric);
    for (const Metric metric : summary_.metrics) {
      if (has_baseline_) line += "," + improvement_key(metric);
    }
    return line + "\n";
  }

  [[nodiscard]] std::string row(const Scores& scores, const Scores& baseline) const {
    return fmt::format("{}{}{}\n", name_of(kScoreVariantNames, summary_.variant), fields(scores),
                       has_baseline_ ? fields(scores - baseline) : "");
  }

 private:
  [[nodiscard]] std::string fields(const Scores& scores) const {
    std::string text;
    for (const Metric metric : summary_.metrics) {
      text += std::isnan(scores[metric]) ? "," : fmt::format(",{:.5f}", scores[metric]);
    }
    return text;
  }

  const ScoreSummary& summary_;
  bool has_baseline_;
};

}  // namespace

std::string scores_json(const DataSetScores& results) {
  const ScoreSummary& first = results.tracks.front().summary;
  Json json{{"variant", name_of(kScoreVariantNames, first.variant)}};
  if (results.is_data_set) {
    add_data_set(json, results);
  } else {
    add_track(json, first);
  }
  return dump(json) + "\n";
}

std::string scores_csv(const DataSetScores& results) {
  const CsvScores columns(results);
  std::string text = "track,stem,estimate," + columns.header();
  for (const auto& [track, summary] : results.tracks) {
    for (const StemScores& stem : summary.stems) {
      text += fmt::format(
          "{},{},{},{}", csv_name(track), csv_name(stem.name), csv_name(stem.estimate.name),
          columns.row(stem.estimate.scores, stem.baseline ? stem.baseline->scores : Scores()));
    }
  }
  return text;
}

std::string windows_csv(const DataSetScores& results) {
  const CsvScores columns(results);
  std::string text = "track,stem,time,duration," + columns.header();
  for (const auto& [track, summary] : results.tracks) {
    for (const StemScores& stem : summary.stems) {
      for (std::size_t window = 0; window < summary.windows.size(); ++window) {
        const Interval span = summary.windows[window];
        text += fmt::format("{},{},{},{},{}", csv_name(track), csv_name(stem.name),
                            seconds_of(span.start, summary), seconds_of(span.size(), summary),
                            columns.row(stem.estimate.windows[window],
                                        stem.baseline ? stem.baseline->windows[window] : Scores()));
      }
    }
  }
  return text;
}

// Written by hand: museval's NaN is not JSON, so the JSON library cannot spell it.
std::string museval_json(const ScoreSummary& summary) {
  std::vector<std::string> targets;
  for (const StemScores& stem : summary.stems) {
    std::vector<std::string> frames;
    for (std::size_t window = 0; window < summary.windows.size(); ++window) {
      std::vector<std::string> metrics;
      for (const Metric metric : {Metric::kSdr, Metric::kSir, Metric::kSar, Metric::kIsr}) {
        const double value = stem.estimate.windows[window][metric];
        metrics.push_back(fmt::format(R"("{}": {})", label_of(metric),
                                      std::isfinite(value) ? fmt::format("{:.5f}", value) : "NaN"));
      }
      const Interval span = summary.windows[window];
      frames.push_back(fmt::format(R"(  {{"time": {}, "duration": {}, "metrics": {{{}}}}})",
                                   seconds_of(span.start, summary),
                                   seconds_of(span.size(), summary), fmt::join(metrics, ", ")));
    }
    targets.push_back(fmt::format(" {{\"name\": {}, \"frames\": [\n{}]}}", dump(stem.name),
                                  fmt::join(frames, ",\n")));
  }
  return fmt::format("{{\"variant\": \"{}\", \"targets\": [\n{}]}}\n",
                     name_of(kScoreVariantNames, summary.variant), fmt::join(targets, ",\n"));
}

Path museval_path(const Path& track_name) {
  return Path(track_name.has_parent_path() ? "" : "test") / (track_name.string() + ".json");
}

}  // namespace stemfill
