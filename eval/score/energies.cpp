#include "score/energies.h"

#include <algorithm>
#include <cmath>

namespace stemfill {
namespace {

constexpr double kLargestRatio = 200;  // dB; rounding to single precision leaves 152
constexpr double kSumPrecision = 1e-13;

double decibels(double signal, double noise) {
  const double ratio = 10 * std::log10(signal / std::max(noise, 0.0));
  return std::abs(ratio) > kLargestRatio ? ratio * std::numeric_limits<double>::infinity() : ratio;
}

// SI-SDR = |αs|² / |e − αs|² with α = s·e / |s|² (Le Roux, Wisdom, Erdogan and Hershey, 2019).
double scale_invariant_sdr(const Energies& sums) {
  // e and e − s have the same part outside s. The smaller of the two gives it with less cancelling.
  const bool is_close = sums.error < sums.estimate;
  const double whole = is_close ? sums.error : sums.estimate;
  const double along = is_close ? sums.error_overlap : sums.overlap;
  const double noise = whole - along / sums.reference * along;
  return decibels(sums.overlap / sums.reference * sums.overlap,
                  noise > kSumPrecision * whole ? noise : 0);
}

}  // namespace

Energies& Energies::operator+=(const Energies& other) {
  for (const auto sum :
       {&Energies::reference, &Energies::estimate, &Energies::overlap, &Energies::error,
        &Energies::error_overlap, &Energies::target, &Energies::explained, &Energies::spatial,
        &Energies::distortion, &Energies::interference, &Energies::artifacts}) {
    this->*sum += other.*sum;
  }
  return *this;
}

// Vincent, Gribonval and Févotte (2006):
//   SDR = |Pⱼ|² / |e − Pⱼ|²,  SIR = |Pⱼ|² / |P − Pⱼ|²,  SAR = |P|² / |e − P|²
Scores source_ratios(const Energies& energies) {
  Scores scores;
  if (energies.reference == 0) return scores;
  scores[Metric::kSdr] = decibels(energies.target, energies.distortion);
  scores[Metric::kSir] = decibels(energies.target, energies.interference);
  scores[Metric::kSar] = decibels(energies.explained, energies.artifacts);
  scores[Metric::kSiSdr] = scale_invariant_sdr(energies);
  return scores;
}

// Vincent, Sawada, Bofill, Makino and Rosca (2007), with SIR and SAR as above:
//   SDR = |s|² / |e − s|²,  ISR = |s|² / |Pⱼ − s|²
Scores image_ratios(const Energies& energies) {
  Scores scores = source_ratios(energies);
  if (energies.reference == 0) return scores;
  scores[Metric::kSdr] = decibels(energies.reference, energies.error);
  scores[Metric::kIsr] = decibels(energies.reference, energies.spatial);
  return scores;
}

}  // namespace stemfill
