#include "separate/factors/learn_factors.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "core/memory.h"
#include "separate/examples.h"
#include "separate/factors/blind.h"
#include "separate/factors/factor_model.h"
#include "separate/factors/guided.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

BlockPlan plan_blocks(const AudioShape& shape, const StftSettings& stft, Index stems) {
  constexpr Index kValuesPerBlock = 1 << 21;
  const Index fitting = kValuesPerBlock / (stft.bins() * shape.channels * stems);
  const Index kept = std::max(std::min<Index>(fitting, 512), 4 * context_frames(stft));
  const Index frames = std::min(kept + 2 * context_frames(stft), stft.frames(shape.length));
  // For the mixture and each stem: a spectrogram, a mask or two, and samples in double precision.
  const Index frame_bytes = (16 * stft.bins() + 16 * stft.hop) * shape.channels * (stems + 1);
  return {shape, seamless_blocks(shape.length, kept, stft),
          static_cast<double>(frame_bytes * frames)};
}

Ensemble learn_from_examples(const SeparationRequest& request, const Bands& bands,
                             const Progress& progress) {
  const int rate = request.mixture.shape().rate;
  const Grid magnitudes = bands.magnitudes(request.training.spectra);
  Guidance guidance{std::vector<Grid>(request.examples.size()), request.names, request.stft, rate};
  parallel_for(std::ssize(request.examples), [&](Index source) {
    guidance.examples[source] = example_magnitudes(request.examples[source], request.stft, rate,
                                                   bands, magnitudes.rowwise().mean());
  });
  return learn_guided(magnitudes, request.training, guidance, bands, request.options, progress);
}

}  // namespace

Splitter learn_factors(const SeparationRequest& request, SeparationSummary& summary,
                       const Progress& progress) {
  const AudioShape& shape = request.mixture.shape();
  const SeparationOptions& options = request.options;
  const double nmf_end = !options.asks_for_psdtf() ? 1 : options.band ? 0.01 : 0.2;
  const Progress nmf = progress.part(0, nmf_end);
  const Bands bands(request.stft, shape.rate);
  Ensemble ensemble = options.sources ? learn_blind(request.training, bands, options, nmf)
                                      : learn_from_examples(request, bands, nmf);

  summary.warnings = ensemble.warnings;
  summary.models = std::ssize(ensemble.members);
  for (const Dictionary& dictionary : ensemble.members) {
    summary.rank = std::max(summary.rank, dictionary.bases.cols());
  }
  const bool by_psdtf =
      options.asks_for_psdtf() || (!options.method && summary.rank == options.sources);
  summary.method = options.method.value_or(by_psdtf ? Method::kPsdtf : Method::kKl);

  const auto model =
      std::make_shared<FactorModel>(request.training, bands, std::move(ensemble), request.stems());
  if (by_psdtf) {
    const double from = options.asks_for_psdtf() ? nmf_end : 0.4;
    model->learn_psdtf(request.training, options, progress.part(from, 1));
  }
  summary.band = model->band();

  const auto split = [&mixture = request.mixture, stft = request.stft, binary = options.binary,
                      model](const Block& block, const Progress& own) {
    return model->stems_of({mixture, stft, block.read, model->normalisation()}, binary, own);
  };
  return {plan_blocks(shape, request.stft, request.stems()), split, request.rest()};
}

void check_factor_model(const AudioShape& shape, const StftSettings& stft, Index stems, Index known,
                        const SeparationOptions& options) {
  const Index rank = known > 0 ? guided_rank(known, stems > known, options) : blind_rank(options);
  if (rank > kMaxRank) {
    throw UsageError("the examples make {} bases, but the limit is {}; give a lower rank", rank,
                     kMaxRank);
  }

  const double available = available_memory();
  if (const double bytes = plan_blocks(shape, stft, stems).bytes_per_block; bytes > available) {
    const double fitting = static_cast<double>(stft.size) * available / bytes;
    throw Error(
        "{} stems of {} channel(s) at a window of {} need about {:.0f} MB, but there are {:.0f}; "
        "a window size of {} would fit",
        stems, shape.channels, stft.size, bytes / kMegabyte, available / kMegabyte,
        std::bit_floor(static_cast<std::uint64_t>(fitting)));
  }

  const auto needed = [&](std::optional<Index> band) {
    return PsdtfFilter::bytes_needed(stft.bins(), shape.channels, band, rank);
  };
  if (!options.asks_for_psdtf() || needed(options.band) <= available) return;
  auto band = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(stft.bins())));
  while (band > 1 && needed(band) > available) band /= 2;
  throw Error(
      "PSDTF at this band, with a window of {} and up to {} components, needs about {:.0f} MB, but "
      "there are {:.0f}; a band of {} would fit",
      stft.size, rank, needed(options.band) / kMegabyte, available / kMegabyte, band);
}

}  // namespace stemfill
