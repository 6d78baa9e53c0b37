#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// The steady sinusoids of a noise, such as the mains and its harmonics. A mask would take the
/// wanted sound in their bins with them; these are followed in phase and subtracted.
///
/// Demodulated at a line's frequency, frame t of a recording is
///
///   c_t = a_t exp(i delta t) + s_t,   s_t ~ N(0, v_t),   a_t ~ N(rho a_t-1, (1 - rho^2) A^2)
///
/// with A the line's amplitude in the example and s the other sound. A Kalman smoother gives a_t,
/// and so carries the hum through loud passages from the quiet ones around them. The detuning
/// delta, the coherence rho and the variances v_t are estimated with it, in turn.
class Hum {
 public:
  struct Line {
    double frequency;   ///< radians per sample
    double detuning;    ///< the prior deviation of the recording's frequency from it
    double power;       ///< A^2
    double background;  ///< the v_t of the example
  };

  Hum() = default;
  /// Finds the lines in an example of the noise.
  Hum(const Signal& example, int rate);

  [[nodiscard]] Index lines() const { return std::ssize(lines_); }
  /// The hum in `signal`, which is on the example's scale.
  [[nodiscard]] Signal in(const Signal& signal) const;

 private:
  Index hop_ = 1;
  std::vector<Line> lines_;
};

}  // namespace stemfill
