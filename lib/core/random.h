#pragma once

#include <cmath>
#include <cstdint>

namespace stemfill {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every compiler.
class Random {
 public:
  /// Each `stream` of a seed is independent, so parallel jobs need share no generator.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(seed) {
    state_ = next() + stream;
    state_ = next();
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  /// In the open interval (0, 1).
  double uniform() { return (static_cast<double>(next() >> 12U) + 0.5) * 0x1p-52; }

  double rayleigh() { return std::sqrt(-2 * std::log(uniform())); }

 private:
  std::uint64_t state_;
};

}  // namespace stemfill
