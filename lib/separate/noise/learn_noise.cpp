#include "separate/noise/learn_noise.h"

#include <algorithm>

#include "separate/noise/steady_noise.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

std::optional<Splitter> learn_noise(const SeparationRequest& request, bool keeps_stft,
                                    SeparationSummary& summary) {
  const SeparationOptions& options = request.options;
  if (request.examples.empty() || options.names_a_model() || options.binary) return std::nullopt;
  std::vector<std::optional<SteadyNoise>> noises(request.stems());
  parallel_for(std::ssize(request.examples), [&](Index source) {
    noises[source] =
        SteadyNoise::from(request.names[source], request.examples[source], request.mixture.shape(),
                          request.training, request.stft, keeps_stft);
  });
  const auto is_wanted = [](const std::optional<SteadyNoise>& noise) { return !noise; };
  if (std::ranges::count_if(noises, is_wanted) != 1) return std::nullopt;
  const Index wanted = std::ranges::find_if(noises, is_wanted) - noises.begin();

  for (const auto& noise : noises) {
    if (!noise) continue;
    summary.hum_lines = summary.hum_lines.value_or(0) + noise->lines();
    std::ranges::copy(noise->warnings(), std::back_inserter(summary.warnings));
  }
  BlockPlan plan = noises[wanted == 0 ? 1 : 0]->plan();
  auto split = [&mixture = request.mixture, wanted, noises = std::move(noises)](
                   const Block& block, const Progress& own) {
    std::vector<Samples> stems(noises.size());
    stems[wanted] = mixture.read(block.read.start, block.read.size());
    for (Index stem = 0; stem < std::ssize(stems); ++stem) {
      if (stem == wanted) continue;
      stems[stem] = noises[stem]->in(
          stems[wanted], own.step(stem - (stem > wanted ? 1 : 0), std::ssize(stems) - 1));
      stems[wanted] -= stems[stem];
    }
    return stems;
  };
  return Splitter{std::move(plan), std::move(split), wanted};
}

}  // namespace stemfill
