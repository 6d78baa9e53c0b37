#include "separate/array/learn_array.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string_view>

#include "core/tunable.h"
#include "separate/array/distinct_channels.h"
#include "separate/array/ensemble.h"

namespace stemfill {
namespace {

struct ArrayModelTuning {
  /// The window is the power of two nearest to this many seconds.
  double window = tunable("separate.array.window", 0.256, 0.06, 0.6);
  /// Under this ArrivalTimes::spread, the channels are as good as one.
  float least_spread = tunable("separate.array.least_spread", 0.08F, 0.02, 0.2);
  /// The least ArrivalTimes::panning that shows a mix, where there are no delays.
  float least_panning = tunable("separate.array.least_panning", 0.008F, 0.002, 0.02);
  /// The same where the best single delay is not 0. Between the two, it may be a room.
  float sure_panning = tunable("separate.array.sure_panning", 0.016F, 0.008, 0.04);
  /// The same whatever the delays, which hard-panned sources show by chance. Rooms reach 0.006.
  float hard_panning = tunable("separate.array.hard_panning", 0.05F, 0.016, 0.15);
  /// The least ArrivalTimes::bass_spread over spread that may be a mix's.
  float least_bass_width = tunable("separate.array.least_bass_width", 0.4F, 0.2, 0.8);
};
const ArrayModelTuning kArrayModel;

enum class Recording { kRoom, kMix, kEither };

// The NMF tells places by level, and makes stems worse where none differs in it. Between spaced
// microphones a difference in level comes with a delay. Bass that differs with no delay is a mix's
// stereo reverberation, which can hide its panning, or sources straight ahead of distant
// microphones. Faint panning with a short delay may be either, too.
Recording recording_of(const ArrivalTimes& arrivals) {
  if (arrivals.spread < kArrayModel.least_spread) return Recording::kMix;
  const float undelayed = std::pow(1 - arrivals.evidence, 3.0F);
  const float panning = undelayed * arrivals.panning;
  if (panning >= kArrayModel.least_panning) {
    const bool is_sure = arrivals.is_coincident || panning >= kArrayModel.sure_panning;
    return is_sure ? Recording::kMix : Recording::kEither;
  }
  if (arrivals.panning >= kArrayModel.hard_panning) return Recording::kEither;
  const float bass = arrivals.is_coincident ? arrivals.bass_spread / arrivals.spread : 0;
  return undelayed * bass >= kArrayModel.least_bass_width ? Recording::kEither : Recording::kRoom;
}

// One short run, which takes about as long as the NMF, and spares most mixes the full fit.
SeparationOptions trial_of(SeparationOptions options) {
  options.restarts = 1;
  options.iterations = 24;
  options.rank = 8;
  return options;
}

// Under a Hann window, whose soft edge lets an attack in well ahead of its reverberation.
ArrivalTimes arrivals_in(const AudioSource& channels, Index sources) {
  constexpr double kWindow = 0.064;
  const int rate = channels.shape().rate;
  const Index size = window_size_near(kWindow, rate);
  const Spectrograms spectra = training_set_of(channels, {Window::kHann, size, size / 4}).spectra;
  return arrival_times(std::vector<SpectrogramView>(spectra.begin(), spectra.end()),
                       rate / static_cast<double>(size), sources);
}

void check_array_request(const SeparationRequest& request) {
  const Index channels = request.mixture.shape().channels;
  const std::string_view method =
      name_of(kMethodNames, request.options.method.value_or(Method::kFastMnmf));
  if (channels < 2 || channels > kMaxMicrophones || request.stems() > kMaxMicrophones) {
    throw UsageError(
        "{} takes 2 to {} channels and up to as many sources, but {} has {} channel(s) and {} "
        "sources",
        method, kMaxMicrophones, request.mixture.name(), channels, request.stems());
  }
  if (request.options.method == Method::kIlrma && request.stems() > channels) {
    throw UsageError("ilrma needs a channel for each source, but {} has {} for {}; use fastmnmf",
                     request.mixture.name(), channels, request.stems());
  }
}

// Silent and doubled channels count for nothing, and may leave too few for what was asked.
SeparationOptions options_for(const SeparationRequest& request, Index distinct,
                              SeparationSummary& summary) {
  SeparationOptions options = request.options;
  if (options.method == Method::kIlrma && distinct < request.stems()) {
    options.method = Method::kFastMnmf;
    summary.warnings.push_back(fmt::format(
        "fastmnmf was used: ilrma needs a channel for each source, and all but {} of those of {} "
        "are silent or copies",
        distinct, request.mixture.name()));
  }
  if (distinct < 2) {
    summary.warnings.push_back(fmt::format(
        "the channels of {} hold one sound, so its sources cannot be told apart by place",
        request.mixture.name()));
  }
  return options;
}

std::string_view unreliability_of(const ArrayEnsemble& model, bool is_asked) {
  if (!is_asked && !model.parts_any()) {
    return "nothing was separated: the sources' places are too unclear, so each stem is an equal "
           "share of the mixture. The method fastmnmf tries regardless";
  }
  return "the stems are unreliable: the sources' places are unclear, so each stem keeps some of "
         "the others";
}

}  // namespace

std::optional<Splitter> learn_array(const SeparationRequest& request, SeparationSummary& summary,
                                    const Progress& progress) {
  const AudioShape& shape = request.mixture.shape();
  const SeparationOptions& options = request.options;
  const bool is_asked = options.asks_for_array();
  const bool is_blind = request.examples.empty();
  if (is_asked) {
    check_array_request(request);
  } else if (options.names_a_model() || options.binary || shape.channels < 2 ||
             std::max(shape.channels, request.stems()) > kMaxMicrophones || request.rest()) {
    return std::nullopt;
  }
  const auto channels =
      std::make_shared<DistinctChannels>(request.mixture, request.training.spectra);
  const double spacing = shape.rate / static_cast<double>(request.stft.size);
  const Recording recording =
      is_asked ? Recording::kRoom
               : recording_of(arrival_times(channels->among(request.training.spectra), spacing,
                                            request.stems()));
  if (recording == Recording::kMix) return std::nullopt;
  const ArrivalTimes arrivals = arrivals_in(*channels, request.stems());

  const Index size = window_size_near(kArrayModel.window, shape.rate);
  const StftSettings stft = options.stft.over({Window::kHann, size, size / 4});
  if (recording == Recording::kEither &&
      ArrayEnsemble({}, trial_of(options), *channels, stft, arrivals, {}).least_trust() == 0) {
    return std::nullopt;
  }
  const SeparationOptions used =
      is_asked ? options_for(request, channels->count(), summary) : options;
  const auto model =
      std::make_shared<ArrayEnsemble>(request.examples, used, *channels, stft, arrivals, progress);
  constexpr float kReliable = 0.8F;
  const bool is_reliable = model->least_trust() >= kReliable;
  if (recording == Recording::kEither && !is_reliable) return std::nullopt;
  if (!is_asked && !is_blind && !(is_reliable && model->matches_examples())) return std::nullopt;
  if (!is_reliable) summary.warnings.emplace_back(unreliability_of(*model, is_asked));
  summary.method = used.method.value_or(Method::kFastMnmf);
  summary.models = model->size();
  summary.rank = model->rank();
  summary.stft = stft;

  // For the mixture, a stem and a fit's part in it: spectrograms; for all stems, samples.
  const Index frame_bytes =
      (32 * stft.bins() + 8 * stft.hop * (request.stems() + 2)) * shape.channels;
  constexpr Index kBlockBytes = Index{150} << 20U;
  const Index frames = std::max(kBlockBytes / frame_bytes, 4 * context_frames(stft));
  const auto split = [&mixture = request.mixture, channels, model](const Block& block,
                                                                   const Progress& own) {
    Samples rest = mixture.read(block.read.start, block.read.size());
    std::vector<Samples> stems = model->stems_of(channels->narrowed(rest), own);
    for (Samples& stem : stems) {
      stem = channels->widened(stem);
      rest -= stem;
    }
    for (Samples& stem : stems) stem += rest / static_cast<double>(stems.size());
    return stems;
  };
  return Splitter{{shape, seamless_blocks(shape.length, frames, stft),
                   static_cast<double>(frame_bytes * (frames + 2 * context_frames(stft)))},
                  split,
                  request.rest()};
}

}  // namespace stemfill
