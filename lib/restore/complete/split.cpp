#include "restore/complete/split.h"

#include <algorithm>

#include "restore/complete/narration.h"

namespace stemfill {

void Split::leave_out(Index place, std::string_view reason) {
  const Index position = std::ranges::find(places, place) - places.begin();
  warnings.push_back(unchanged_stem_warning(*inputs.stems[position], reason));
  places.erase(places.begin() + position);
  inputs.stems.erase(inputs.stems.begin() + position);
}

Split Split::without_stems(const std::vector<bool>& is_out, std::string_view reason) const {
  Split split = *this;
  for (std::size_t n = 0; n < is_out.size(); ++n) {
    if (is_out[n]) split.leave_out(places[n], reason);
  }
  return split;
}

Split Split::without_mixture(std::string_view reason) const {
  Split split = *this;
  if (inputs.mixture == nullptr) return split;
  split.warnings.push_back(fmt::format("{} was not used: {}", inputs.mixture->name(), reason));
  split.inputs.mixture = nullptr;
  return split;
}

}  // namespace stemfill
