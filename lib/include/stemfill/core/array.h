#pragma once

#include <Eigen/Core>
#include <complex>

namespace stemfill {

using Index = Eigen::Index;
using Complex = std::complex<float>;

/// Audio as it is read and written: frames x channels, full scale at 1. Double precision carries
/// every file's samples unchanged.
using Samples = Eigen::ArrayXXd;

/// One channel in the precision of Samples, so that untouched samples keep every bit.
using Waveform = Eigen::ArrayXd;
using WaveformView = Eigen::Ref<const Waveform>;

/// One channel while it is processed.
using Signal = Eigen::ArrayXf;

/// Complex STFT values, bins x frames.
using Spectrogram = Eigen::ArrayXXcf;

/// Real values on a grid: magnitudes, powers or masks (bins x frames), or any matrix to factorise.
using Grid = Eigen::ArrayXXf;

constexpr Index ceil_div(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

}  // namespace stemfill
