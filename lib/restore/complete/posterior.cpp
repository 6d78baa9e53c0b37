#include "stemfill/restore/complete/posterior.h"
namespace stemfill {
Posterior complete_posterior(const Stft& stft, std::vector<MaskedChannel> channels,
                             const CompleteOptions&, const Progress&) {
  Posterior p;
  for (auto& c : channels) {
    auto& s = p.stems.emplace_back();
    for (auto& m : c.masks) s.push_back(stft.inverse(m * c.mixture));
  }
  return p;
}
}  // namespace stemfill
