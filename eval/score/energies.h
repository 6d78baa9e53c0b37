#pragma once

#include "stemfill/eval/score/scores.h"

namespace stemfill {

/// The sums of squares and products behind every ratio. s is the reference, e the estimate, Pⱼ the
/// projection of e on delayed copies of s, and P that on delayed copies of all references.
struct Energies {
  double reference = 0;      ///< |s|²
  double estimate = 0;       ///< |e|²
  double overlap = 0;        ///< s·e
  double error = 0;          ///< |e − s|²
  double error_overlap = 0;  ///< s·(e − s)

  double target = 0;        ///< |Pⱼ|²
  double explained = 0;     ///< |P|²
  double spatial = 0;       ///< |Pⱼ − s|²
  double distortion = 0;    ///< |e − Pⱼ|²
  double interference = 0;  ///< |P − Pⱼ|²
  double artifacts = 0;     ///< |e − P|²

  Energies& operator+=(const Energies& other);
};

/// Undefined for a silent reference, and infinite past ±200 dB, where only rounding is left.
Scores source_ratios(const Energies& energies);
Scores image_ratios(const Energies& energies);

}  // namespace stemfill
