#include "score/data_set.h"

#include <algorithm>
#include <set>

#include "score/track_audio.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// More would gain little time, and cost memory and open files.
constexpr Index kSystemsAtOnce = 8;

/// One system's track, and what became of it.
struct Attempt {
  const Track* track;
  ScoreSummary summary = {};
  std::string problem = {};
};
using Attempts = std::span<Attempt* const>;

/// `audio` holds the files of the last systems, of which those that are shared stay open.
void score_together(Attempts attempts, std::optional<TrackAudio>& audio,
                    const ScoreOptions& options, const Progress& progress) {
  try {
    std::vector<const Track*> tracks;
    for (const Attempt* attempt : attempts) tracks.push_back(attempt->track);
    audio = audio ? TrackAudio(tracks, *audio) : TrackAudio(tracks);
    std::vector<ScoreSummary> summaries = score_systems(audio->inputs(), options, progress);
    for (std::size_t system = 0; system < attempts.size(); ++system) {
      ScoreSummary& summary = attempts[system]->summary = std::move(summaries[system]);
      std::ranges::copy(audio->warnings(system), std::back_inserter(summary.notes));
    }
  } catch (const Error& error) {
    if (dynamic_cast<const UsageError*>(&error) != nullptr && !attempts.front()->track->is_in_set)
      throw;
    if (attempts.size() == 1) {
      attempts.front()->problem = error.what();
      return;
    }
    for (Index one = 0; one < std::ssize(attempts); ++one) {  // to find whose fault it is
      score_together(attempts.subspan(one, 1), audio, options,
                     progress.step(one, std::ssize(attempts)));
    }
  }
}

void score_track(Attempts attempts, const ScoreOptions& options, const Progress& progress) {
  std::optional<TrackAudio> audio;
  const Index count = std::ssize(attempts);
  for (Index first = 0; first < count; first += kSystemsAtOnce) {
    score_together(attempts.subspan(first, std::min(kSystemsAtOnce, count - first)), audio, options,
                   progress.step(first / kSystemsAtOnce, ceil_div(count, kSystemsAtOnce)));
  }
}

/// `variant` is that of the first track that was scored.
SystemScores collect(const TrackList& list, std::vector<Attempt>& attempts,
                     std::optional<ScoreVariant>& variant) {
  SystemScores results{list.system, list.is_data_set, {}, {}, list.notes};
  for (auto& [track, summary, problem] : attempts) {
    if (problem.empty() && summary.variant != variant.value_or(summary.variant)) {
      problem = "mono and multichannel tracks differ in their default; give `variant`";
    }
    if (problem.empty()) {
      variant = summary.variant;
      results.tracks.push_back({track->name, std::move(summary)});
    } else {
      results.failures.push_back({track->name, problem});
    }
  }
  return results;
}

std::string why_unscored(const SystemScores& system) {
  const auto& [track, message] = system.failures.front();
  if (!system.is_data_set) return message;
  return fmt::format("no track can be scored; the first is {}: {}", track.string(), message);
}

std::string failure_note(const ScoreFailure& failure) {
  return fmt::format("{} is not scored: {}", failure.name.string(), failure.message);
}

}  // namespace

std::vector<std::string> SystemScores::all_notes() const {
  std::vector<std::string> all = notes;
  for (const TrackScores& track : tracks) {
    for (const std::string& note : track.summary.notes) {
      all.push_back(is_data_set ? fmt::format("{}: {}", track.name.string(), note) : note);
    }
  }
  std::ranges::transform(failures, std::back_inserter(all), failure_note);
  return all;
}

bool Study::has_baseline() const {
  for (const SystemScores& system : systems) {
    for (const TrackScores& track : system.tracks) {
      for (const StemScores& stem : track.summary.stems) {
        if (stem.baseline) return true;
      }
    }
  }
  return false;
}

std::vector<std::string> Study::all_notes() const {
  std::vector<std::set<std::string>> said;
  for (const SystemScores& system : systems) {
    const std::vector<std::string> notes = system.all_notes();
    said.emplace_back(notes.begin(), notes.end());
  }
  std::vector<std::string> all;
  for (const SystemScores& system : systems) {
    for (const std::string& note : system.all_notes()) {
      if (!std::ranges::all_of(said, [&](const auto& notes) { return notes.contains(note); })) {
        all.push_back(fmt::format("{}: {}", system.name, note));
      } else if (&system == &systems.front()) {
        all.push_back(note);
      }
    }
  }
  std::ranges::transform(failures, std::back_inserter(all), failure_note);
  return all;
}

Study score_tracks(const std::vector<TrackList>& systems, const ScoreOptions& options,
                   const Progress& progress) {
  validate(options);
  std::vector<std::vector<Attempt>> attempts(systems.size());
  std::map<Path, std::vector<Attempt*>> by_track;
  for (std::size_t system = 0; system < systems.size(); ++system) {
    for (const Track& track : systems[system].tracks) attempts[system].push_back({&track});
    for (Attempt& attempt : attempts[system]) by_track[attempt.track->name].push_back(&attempt);
  }
  std::vector<Attempts> tracks;
  for (const auto& [name, group] : by_track) tracks.emplace_back(group);
  parallel_for(std::ssize(tracks), progress,
               [&](Index track, const Progress& own) { score_track(tracks[track], options, own); });

  Study study;
  std::optional<ScoreVariant> variant;
  for (std::size_t system = 0; system < systems.size(); ++system) {
    SystemScores results = collect(systems[system], attempts[system], variant);
    if (results.tracks.empty()) {
      study.failures.push_back({results.name, why_unscored(results)});
    } else {
      study.systems.push_back(std::move(results));
    }
  }
  if (study.systems.empty()) throw Error("{}", study.failures.front().message);
  study.baseline_name = systems.front().tracks.front().paths.mixture ? "mixture" : "baseline";
  while (std::ranges::count(systems, study.baseline_name, &TrackList::system) > 0) {
    study.baseline_name = fmt::format("({})", study.baseline_name);
  }
  return study;
}

}  // namespace stemfill
