#pragma once

#include <optional>
#include <string>

#include "stemfill/core/interval.h"
#include "stemfill/core/names.h"

namespace stemfill {

enum class Window { kBlackman, kHann, kHamming, kSqrtHann, kGaussian, kRectangular };
inline constexpr Names<Window, 6> kWindowNames{{{"blackman", Window::kBlackman},
                                                {"hann", Window::kHann},
                                                {"hamming", Window::kHamming},
                                                {"sqrt-hann", Window::kSqrtHann},
                                                {"gaussian", Window::kGaussian},
                                                {"rectangular", Window::kRectangular}}};

/// Periodic as in SciPy, librosa and PyTorch, or `symmetric` as in MATLAB. The Gaussian's standard
/// deviation is a sixth of the size.
Signal make_window(Window window, Index size, bool symmetric = false);

constexpr Index kMinWindowSize = 16;
constexpr Index kMaxWindowSize = 1 << 17;
constexpr Index kMaxRedundancy = 32;

/// A frame grid. Frame n is centred on sample `offset + n * hop`; outside the signal it sees zeros.
struct StftSettings {
  Window window = Window::kBlackman;
  Index size = 4096;
  Index hop = 2048;
  Index offset = 0;  ///< above -hop and at most 0
  bool symmetric = false;
  Index padding = 0;  ///< zeros after the window in each FFT

  [[nodiscard]] Index fft_size() const { return size + padding; }
  [[nodiscard]] Index bins() const { return fft_size() / 2 + 1; }
  /// Enough frames that the last samples are as well conditioned as the rest.
  [[nodiscard]] Index frames(Index length) const { return ceil_div(length - offset, hop) + 1; }
  /// The samples under a frame's window, which may reach outside the signal.
  [[nodiscard]] Interval samples_under(Index frame) const {
    return Interval{0, size}.shifted(offset + frame * hop - size / 2);
  }
  /// How many values the spectrogram has for each sample: without padding, the frames over it.
  [[nodiscard]] double redundancy() const {
    return static_cast<double>(fft_size()) / static_cast<double>(hop);
  }

  /// Whether frames overlap by clearly more than half, or are padded to the same effect.
  [[nodiscard]] bool is_dense() const { return 2 * fft_size() > 5 * hop; }

  /// The same grid, moved later by `samples`.
  [[nodiscard]] StftSettings shifted(Index samples) const;

  /// Whether the windows leave no gap; the hop must not exceed the size.
  [[nodiscard]] bool is_invertible() const;
  /// Throws a UsageError unless the settings are within the limits and invertible.
  void validate() const;
  /// Such as "periodic blackman window of 4096 samples, hop 2048".
  [[nodiscard]] std::string describe() const;
  bool operator==(const StftSettings&) const = default;
};

inline Signal make_window(const StftSettings& settings) {
  return make_window(settings.window, settings.size, settings.symmetric);
}

/// The settings that a user chose; each command fills in the others.
struct StftOptions {
  std::optional<Window> window;
  std::optional<Index> size;
  std::optional<Index> hop;
  /// The centre of the first frame: size / 2 for frames that are not centred, -n after n samples
  /// were trimmed from the start.
  std::optional<Index> offset;
  bool symmetric = false;
  /// Unset: the window's size. Separation takes none.
  std::optional<Index> fft_size{};

  /// These over `defaults`, validated. A size without a hop keeps the default overlap.
  [[nodiscard]] StftSettings over(const StftSettings& defaults) const;
  bool operator==(const StftOptions&) const = default;
};

/// The power of two nearest to `seconds`, as a ratio, within the limits of a window.
Index window_size_near(double seconds, int rate);

/// The STFT of Wake (2024): periodic Blackman, the power of two nearest 93 ms, half overlap.
StftSettings thesis_stft(int rate);

}  // namespace stemfill
