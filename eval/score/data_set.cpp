#include "score/data_set.h"

#include <algorithm>

#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

ScoreSummary score_track(const Track& track, const ScoreOptions& options,
                         const Progress& progress) {
  const TrackAudio audio(track);
  ScoreSummary summary = score(audio.inputs(), options, progress);
  for (const auto& reader : audio.readers()) {
    summary.notes.insert(summary.notes.end(), reader->warnings().begin(), reader->warnings().end());
  }
  return summary;
}

}  // namespace

TrackAudio::TrackAudio(const Track& track) {
  const TrackFiles files = files_of(track);
  readers_ = open_audio(files.all());
  auto next = readers_.begin();
  const auto take = [&](const std::vector<Path>& paths) {
    next += std::ssize(paths);
    return sources_of(std::span(next - std::ssize(paths), next));
  };
  inputs_ = {take(files.references), take(files.estimates), take(files.baseline),
             files.mixture ? readers_.back().get() : nullptr};
}

std::vector<OverallScores> DataSetScores::overall() const {
  std::vector<std::vector<const StemScores*>> groups;
  std::map<std::string, std::size_t> places;
  for (const TrackScores& track : tracks) {
    for (const StemScores& stem : track.summary.stems) {
      const auto [place, is_new] = places.try_emplace(lower_case(stem.name), groups.size());
      if (is_new || !is_data_set) place->second = groups.size();
      groups.resize(std::max(groups.size(), place->second + 1));
      groups[place->second].push_back(&stem);
    }
  }
  std::vector<OverallScores> rows;
  for (const auto& group : groups) {
    std::vector<Scores> scores;
    std::vector<Scores> improvements;
    for (const StemScores* stem : group) {
      scores.push_back(stem->estimate.scores);
      if (stem->baseline) improvements.push_back(stem->improvement());
    }
    rows.push_back({group.front()->name, median_scores(scores), {}, std::ssize(group)});
    if (!improvements.empty()) rows.back().improvement = median_scores(improvements);
  }
  if (is_data_set) std::ranges::sort(rows, {}, &OverallScores::name);
  return rows;
}

bool DataSetScores::has_baseline() const {
  return std::ranges::any_of(overall(),
                             [](const auto& row) { return row.improvement.has_value(); });
}

std::vector<std::string> DataSetScores::all_notes() const {
  std::vector<std::string> all = notes;
  for (const TrackScores& track : tracks) {
    for (const std::string& note : track.summary.notes) {
      all.push_back(is_data_set ? fmt::format("{}: {}", track.name.string(), note) : note);
    }
  }
  for (const TrackFailure& failure : failures) {
    all.push_back(fmt::format("{} is not scored: {}", failure.name.string(), failure.message));
  }
  return all;
}

DataSetScores score_tracks(const TrackList& list, const ScoreOptions& options,
                           const Progress& progress) {
  validate(options);
  if (!list.is_data_set) {
    const Track& track = list.tracks.front();
    return {false, {{track.name, score_track(track, options, progress)}}};
  }
  std::vector<ScoreSummary> summaries(list.tracks.size());
  std::vector<std::string> problems(list.tracks.size());
  parallel_for(std::ssize(list.tracks), progress, [&](Index index, const Progress& own) {
    try {
      summaries[index] = score_track(list.tracks[index], options, own);
    } catch (const Error& error) {
      problems[index] = error.what();
    }
  });

  DataSetScores results{true, {}, {}, list.notes};
  for (std::size_t index = 0; index < summaries.size(); ++index) {
    if (problems[index].empty() && !results.tracks.empty() &&
        summaries[index].variant != results.tracks.front().summary.variant) {
      problems[index] = "mono and multichannel tracks differ in their default; give `variant`";
    }
    if (problems[index].empty()) {
      results.tracks.push_back({list.tracks[index].name, std::move(summaries[index])});
    } else {
      results.failures.push_back({list.tracks[index].name, problems[index]});
    }
  }
  if (results.tracks.empty()) {
    throw Error("no track can be scored; the first is {}: {}",
                results.failures.front().name.string(), results.failures.front().message);
  }
  return results;
}

}  // namespace stemfill
