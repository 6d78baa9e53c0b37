#include <algorithm>
#include <cmath>

#include "separate/bleed/survey.h"
#include "spatial/crosstalk.h"
#include "spectral/fft.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"
#include "stemfill/separate/separation.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr double kBleedBlockSeconds = 15;
constexpr double kBleedMarginSeconds = 0.3;

// The tracks' channels side by side, on one time line.
class Take final : public AudioSource {
 public:
  explicit Take(const AudioSources& tracks)
      : AudioSource("the take", shape_of(tracks)), tracks_(tracks) {}

 private:
  static AudioShape shape_of(const AudioSources& tracks) {
    AudioShape shape{tracks.front()->shape().rate};
    for (const AudioSource* track : tracks) {
      if (track->shape().rate != shape.rate) {
        throw Error("{} is at {} Hz, but {} at {} Hz; tracks of one take have one rate",
                    tracks.front()->name(), shape.rate, track->name(), track->shape().rate);
      }
      shape.channels += track->shape().channels;
      shape.length = std::max(shape.length, track->shape().length);
    }
    if (shape.channels < 2) {
      throw UsageError("{} is alone; give the tracks that bleed into it too",
                       tracks.front()->name());
    }
    require_range("the number of channels in all tracks", static_cast<double>(shape.channels), 2,
                  kMaxBleedChannels);
    return shape;
  }

  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    for (Index first = 0; const AudioSource* track : tracks_) {
      block.middleCols(first, track->shape().channels) = track->read(start, block.rows());
      first += track->shape().channels;
    }
  }

  const AudioSources& tracks_;
};

// Deals a take out to its tracks, each of which ends where it did.
class TakeSink final : public AudioSink {
 public:
  TakeSink(const AudioSources& tracks, const AudioSinks& sinks) : tracks_(tracks), sinks_(sinks) {}

  void write(const Eigen::Ref<const Samples>& block) override {
    Index first = 0;
    for (std::size_t n = 0; n < tracks_.size(); ++n) {
      const AudioShape& shape = tracks_[n]->shape();
      const Index count = std::min(block.rows(), shape.length - written_);
      if (count > 0) sinks_[n]->write(block.block(0, first, count, shape.channels));
      first += shape.channels;
    }
    written_ += block.rows();
  }

 private:
  const AudioSources& tracks_;
  const AudioSinks& sinks_;
  Index written_ = 0;
};

// A stereo file among others is one player. Every other channel may be one.
std::vector<Index> known_players(const AudioSources& tracks) {
  std::vector<Index> players;
  for (const AudioSource* track : tracks) {
    const Index first = std::ssize(players);
    const bool is_pair = track->shape().channels == 2 && tracks.size() > 1;
    for (Index n = 0; n < track->shape().channels; ++n)
      players.push_back(first + (is_pair ? 0 : n));
  }
  return players;
}

std::vector<Index> files_of(const AudioSources& tracks) {
  std::vector<Index> files;
  for (Index n = 0; n < std::ssize(tracks); ++n) {
    files.insert(files.end(), tracks[n]->shape().channels, n);
  }
  return files;
}

// Digital silence, as from a gate or an edit, holds no bleed and gets none.
void keep_silence(const WaveformView& track, Index least, Waveform& bleed) {
  for (Index start = 0, end = 0; start < track.size(); start = ++end) {
    while (end < track.size() && track[end] == 0) ++end;
    if (end - start >= least) bleed.segment(start, end - start).setZero();
  }
}

// Takes the bleed out of `samples`, and gives for each channel its energy and that of its bleed.
Eigen::ArrayXXd clean_block(Samples& samples, const StftSettings& grid, const BleedSurvey& survey,
                            const Progress& progress) {
  const Stft stft(grid, samples.rows());
  MicrophoneSpectra heard(stft.bins(), stft.frames(), samples.cols());
  parallel_for(samples.cols(), [&](Index m) {
    stft.analyse(survey.levels[m].normalised(samples.col(m)),
                 [&](Index frame, Stft::Bins bins) { heard.set_frame(frame, m, bins.data()); });
  });
  const MicrophoneSpectra own =
      without_crosstalk(heard, survey.leaks, survey.least_leaks, progress);
  Eigen::ArrayXXd energies = Eigen::ArrayXXd::Zero(2, samples.cols());
  parallel_for(samples.cols(), [&](Index m) {
    energies(0, m) = samples.col(m).square().sum();
    if (!survey.cleans(m)) return;
    const Signal sum = stft.synthesise([&](Index frame, Stft::Bins bins) {
      Eigen::ArrayXcf kept(bins.size());
      heard.get_frame(frame, m, bins.data());
      own.get_frame(frame, m, kept.data());
      bins -= kept;
    });
    Waveform bleed = survey.levels[m].restored(sum / stft.coverage());
    keep_silence(samples.col(m), grid.hop / 4, bleed);
    energies(1, m) = bleed.square().sum();
    samples.col(m) -= bleed;
  });
  return energies;
}

std::string_view why_unchanged(const AudioSources& tracks, bool is_ambient) {
  if (is_ambient) {
    return "it is close to no player, like a mixdown, drum overheads or a microphone in the room";
  }
  if (tracks.size() == 1) return "its channels are a mix, or are not each close to a player";
  return "no other player can be heard in it, or the tracks do not start together";
}

void narrate(const AudioSources& tracks, const BleedSurvey& survey, const Eigen::ArrayXXd& energies,
             BleedSummary& summary) {
  const std::vector<Index> known = known_players(tracks);
  std::vector<std::string> names;
  for (const AudioSource* track : tracks) {
    const Index first = std::ssize(names);
    const Index channels = track->shape().channels;
    const Eigen::Array2d own = energies.middleCols(first, channels).rowwise().sum();
    summary.removed.push_back(own[1] > 0 ? std::optional(10 * std::log10(own[1] / own[0]))
                                         : std::nullopt);
    if (own[1] == 0) {
      summary.warnings.push_back(fmt::format("{} passes through unchanged: {}", track->name(),
                                             why_unchanged(tracks, survey.is_ambient[first])));
    }
    for (Index m = first; m < first + channels; ++m) {
      const bool is_whole = known[first + channels - 1] == first;
      names.push_back(is_whole ? track->name()
                               : fmt::format("channel {} of {}", m - first + 1, track->name()));
      if (known[m] != m || survey.players[m] == m || survey.is_ambient[m] ||
          survey.is_ambient[survey.players[m]])
        continue;
      summary.warnings.push_back(
          fmt::format("{} and {} seem to be on one player, so each keeps the sound that they share",
                      names[survey.players[m]], names[m]));
    }
  }
}

}  // namespace

BleedSummary remove_bleed(const AudioSources& tracks, const AudioSinks& sinks,
                          const Progress& progress) {
  if (tracks.empty() || sinks.size() != tracks.size())
    throw UsageError("each track needs one sink");
  const Take take(tracks);
  const AudioShape& shape = take.shape();
  const Index size =
      std::clamp<Index>(fast_fft_size_near(kCrosstalkWindow * shape.rate), 64, kMaxWindowSize);
  const StftSettings grid{Window::kHann, size, size / 4};
  const BleedSurvey survey =
      survey_bleed(take, size, files_of(tracks), known_players(tracks), progress.part(0, 0.1));

  BlockPlan plan{.shape = shape, .originals = {&take}};
  if (std::ranges::count(survey.has_bleed, true) > 0) {
    plan.blocks = cross_faded_blocks(
        shape.length, samples_in(kBleedBlockSeconds, shape.rate),
        round_up(samples_in(kBleedMarginSeconds, shape.rate), grid.hop), grid.hop);
    // For each sample: itself, and two spectrograms with two complex values.
    constexpr Index kBytes = 8 + 2 * 2 * 8;
    plan.bytes_per_block =
        static_cast<double>(kBytes * shape.channels * plan.blocks[0].read.size());
  }
  Eigen::ArrayXXd energies = Eigen::ArrayXXd::Zero(2, shape.channels);
  const auto clean = [&](Index index, const Progress& own) -> BlockResult {
    const Interval read = plan.blocks[index].read;
    std::vector<Samples> outputs(1);
    outputs[0] = take.read(read.start, read.size());
    const Eigen::ArrayXXd more = clean_block(outputs[0], grid, survey, own);
    return {std::move(outputs), [&energies, more] { energies += more; }};
  };
  TakeSink sink(tracks, sinks);
  run_blocks(plan, clean, {&sink}, progress.part(0.1, 1));
  BleedSummary summary;
  narrate(tracks, survey, energies, summary);
  return summary;
}

}  // namespace stemfill
