#include "experiment/recordings.h"

#include <bit>

#include "core/random.h"
#include "io/excerpt_source.h"

namespace stemfill::experiment {

Recordings first_channels(const AudioSources& sources, double seconds,
                          std::vector<std::string>& warnings) {
  std::deque<ExcerptSource> firsts;
  for (const AudioSource* source : sources) {
    firsts.emplace_back(*source, Interval{0, source->shape().length}, Interval{0, 1},
                        source->name());
  }
  auto [rate, channels, length] = common_shape(sources_of(firsts), INT64_MAX);
  if (const Index most = std::lround(seconds * rate); length > most) {
    warnings.push_back(fmt::format("only the first {} s of each recording are used", seconds));
    length = most;
  }
  Recordings recordings;
  for (const AudioSource& source : firsts) {
    Samples samples = source.read(0, length);
    if ((samples == 0).all()) {
      throw Error("{} starts with nothing but silence in its first channel; trim or replace it",
                  source.name());
    }
    recordings.emplace_back(std::move(samples), rate, source.name());
  }
  return recordings;
}

Recordings collect(const AudioShape& shape, Index count,
                   const std::function<void(const AudioSinks&)>& make) {
  std::deque<MemorySink> sinks;
  while (std::ssize(sinks) < count) sinks.emplace_back(shape);
  make(sinks_of(sinks));
  Recordings recordings;
  for (MemorySink& sink : sinks) recordings.emplace_back(sink.take(), shape.rate);
  return recordings;
}

std::vector<Scores> scores_of(const Recordings& references, const Recordings& estimates,
                              Pairing pairing) {
  ScoreOptions options;
  options.pairing = pairing;
  options.lag = LagPolicy::kIgnore;
  const ScoreSummary summary = score({sources_of(references), sources_of(estimates)}, options);
  std::vector<Scores> scores;
  scores.reserve(summary.stems.size());
  for (const StemScores& stem : summary.stems) scores.push_back(stem.estimate.scores);
  return scores;
}

std::string fingerprint(const Recordings& recordings) {
  std::uint64_t digest = recordings.front().shape().rate;
  for (const MemorySource& recording : recordings) {
    const Samples samples = recording.read_all();
    for (const double sample : samples.reshaped()) {
      digest = Random(digest, std::bit_cast<std::uint64_t>(sample)).next();
    }
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace stemfill::experiment
