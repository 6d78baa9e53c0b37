#include "restore/complete/thesis_fill.h"

namespace stemfill {

NmfOptions thesis_nmf(const CompleteOptions& options) {
  const Method method = options.method.value_or(Method::kKl);
  double weight = 0;
  if (method == Method::kCosine) weight = 6.159;
  if (method == Method::kL1) weight = 297.635;

  NmfOptions nmf = nmf_options_for(method);
  nmf.rank = options.rank.value_or(kThesisRank);
  nmf.iterations = options.iterations.value_or(nmf.iterations);
  nmf.tolerance = options.tolerance.value_or(nmf.tolerance);
  nmf.restarts = options.restarts.value_or(nmf.restarts);
  nmf.penalty_weight = options.penalty.value_or(weight);
  nmf.degrees_of_freedom = options.degrees_of_freedom.value_or(nmf.degrees_of_freedom);
  nmf.seed = options.seed;
  nmf.keep_history = false;
  return nmf;
}

Signal fill_by_nmf(const Stft& stft, const Spectrogram& mixture, const Grid& mask,
                   const NmfOptions& options, const Progress& progress) {
  const Grid power = mixture.abs2();
  const Grid model = factorize(power, mask, options, {}, progress).factors.product();
  const Grid gains = mask + (1 - mask) * model.sqrt() / (power.sqrt() + 1e-15F);
  return stft.inverse(gains * mixture);
}

}  // namespace stemfill
