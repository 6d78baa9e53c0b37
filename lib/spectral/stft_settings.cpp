#include "stemfill/spectral/stft_settings.h"

#include <algorithm>
#include <cmath>

#include "spectral/options.h"

namespace stemfill {
namespace {

void require_samples(std::string_view option, Index value, Index low, Index high) {
  require_range(option, static_cast<double>(value), static_cast<double>(low),
                static_cast<double>(high));
}

}  // namespace

bool StftSettings::is_invertible() const {
  constexpr float kMinCoverage = 1e-3F;
  if (2 * hop <= size) return true;
  const Signal power = make_window(*this).square();
  Signal coverage = power.head(hop);
  coverage.head(size - hop) += power.tail(size - hop);
  return coverage.minCoeff() >= kMinCoverage;
}

void StftSettings::validate() const {
  require_samples("`window_size`", size, kMinWindowSize, kMaxWindowSize);
  require_samples("`fft_size`", fft_size(), size, std::min(kMaxWindowSize, kMaxRedundancy * size));
  require_samples("`hop`", hop, ceil_div(size, kMaxRedundancy), size);
  require_samples("`offset`", offset, 1 - hop, 0);
  if (!is_invertible()) {
    throw UsageError("a {} leaves gaps between frames; use a hop of at most {}", describe(),
                     size / 2);
  }
}

StftSettings StftSettings::shifted(Index samples) const {
  StftSettings moved = *this;
  moved.offset = -((hop - (offset + samples % hop) % hop) % hop);
  return moved;
}

std::string StftSettings::describe() const {
  return fmt::format("{} {} window of {} samples, hop {}{}{}", symmetric ? "symmetric" : "periodic",
                     name_of(kWindowNames, window), size, hop,
                     padding == 0 ? "" : fmt::format(", FFT of {}", fft_size()),
                     offset == 0 ? "" : fmt::format(", offset {}", offset));
}

StftSettings StftOptions::over(const StftSettings& defaults) const {
  check_limits(*this);
  StftSettings settings;
  settings.window = window.value_or(defaults.window);
  settings.size = size.value_or(defaults.size);
  settings.symmetric = symmetric || defaults.symmetric;
  settings.hop = hop.value_or(settings.size * defaults.hop / defaults.size);
  settings.padding = fft_size.value_or(settings.size) - settings.size;
  settings.validate();
  return settings.shifted(offset.value_or(defaults.offset));
}

Index window_size_near(double seconds, int rate) {
  const auto size = static_cast<Index>(std::exp2(std::round(std::log2(seconds * rate))));
  return std::clamp(size, kMinWindowSize, kMaxWindowSize);
}

StftSettings thesis_stft(int rate) {
  const Index size = window_size_near(0.093, rate);
  return {.window = Window::kBlackman, .size = size, .hop = size / 2};
}

}  // namespace stemfill
