#include "score/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include <nlohmann/json.hpp>

#include "score/rows.h"

namespace stemfill {
namespace {

using Json = nlohmann::ordered_json;

// File names need not be UTF-8, which JSON must be.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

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
  for (const Metric metric : metrics) add(metric_key(metric), metric, scores[metric], false);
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

Json json_failures(const std::vector<ScoreFailure>& failures) {
  Json list = Json::array();
  for (const auto& [name, message] : failures)
    list.push_back({{"name", name.string()}, {"error", message}});
  return list;
}

void add_system(Json& json, const SystemScores& results,
                const std::vector<OverallScores>& overall) {
  if (!results.is_data_set) return add_track(json, results.tracks.front().summary);
  for (const OverallScores& row : overall) {
    Json stem{{"name", row.name}, {"tracks", row.tracks}};
    if (row.failures > 0) stem["unscored"] = row.failures;
    add_scores(stem, row.scores, row.improvement, results.tracks.front().summary.metrics,
               [](Metric, bool) { return "it is undefined in every track"; });
    json["stems"].push_back(std::move(stem));
  }
  for (const TrackScores& track : results.tracks) {
    json["tracks"].push_back({{"name", track.name.string()}});
    add_track(json["tracks"].back(), track.summary);
  }
  json["failures"] = json_failures(results.failures);
  json["notes"] = results.notes;
}

Json json_rows(const Rows& rows) {
  Json list = Json::array();
  for (const std::vector<Rows::Cell>& cells : rows.cells) {
    Json& row = list.emplace_back();
    for (std::size_t column = 0; const Rows::Cell& cell : cells) {
      row[rows.columns[column++]] =
          std::holds_alternative<double>(cell)
              ? json_score(std::get<double>(cell))
              : std::visit([](const auto& value) { return Json(value); }, cell);
    }
  }
  return list;
}

}  // namespace

std::string scores_json(const Study& study, const Findings& findings) {
  Json json{{"variant", name_of(kScoreVariantNames, study.first().variant)}};
  const auto overall = overall_scores(study);
  if (study.is_of_several()) {
    for (std::size_t place = 0; const SystemScores& system : study.systems) {
      json["systems"].push_back({{"name", system.name}});
      add_system(json["systems"].back(), system, overall[place++]);
    }
    json["failures"] = json_failures(study.failures);
  } else {
    add_system(json, study.systems.front(), overall.front());
  }
  if (study.is_data_set()) {
    json["statistics"] = json_rows(finding_rows(findings.systems, TestColumns::kWithout));
    json["differences"] = json_rows(finding_rows(findings.differences, TestColumns::kWith));
  }
  return dump(json) + "\n";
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
