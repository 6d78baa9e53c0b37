#include "report/spectrogram.h"

#include <algorithm>
#include <cmath>

#include "spectral/fft.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill::report {
namespace {

constexpr double kLowestHertz = 50;
constexpr double kFewestOctaves = 4;
constexpr Index kColumnsPerTask = 16;

/// The edges of the rows, in bins.
Eigen::ArrayXd row_edges(const Raster& raster) {
  const plot::Axis axis = raster.hertz();
  const double bins_per_hertz = static_cast<double>(raster.window_size) / raster.rate;
  return Eigen::ArrayXd::LinSpaced(raster.rows + 1, std::log(axis.low), std::log(axis.high)).exp() *
         bins_per_hertz;
}

float row_power(const Eigen::ArrayXf& power, double low, double high) {
  const auto first = static_cast<Index>(std::ceil(low));
  const Index last = std::min(static_cast<Index>(high), power.size() - 1);
  if (first <= last) return power.segment(first, last - first + 1).maxCoeff();
  const auto share = static_cast<float>((low + high) / 2) - static_cast<float>(last);
  return std::pow(power[last], 1 - share) * std::pow(power[first], share);  // between two bins
}

/// The first and the count of the pixels, out of `count`, that positions from 0 to 1 touch.
std::pair<Index, Index> touched(double from, double to, Index count) {
  const auto pixels = static_cast<double>(count);
  const auto first = static_cast<Index>(std::clamp(std::floor(from * pixels), 0.0, pixels));
  const auto end = static_cast<Index>(std::clamp(std::ceil(to * pixels), 0.0, pixels));
  return {first, std::max<Index>(end - first, 0)};
}

}  // namespace

plot::Axis Raster::seconds() const {
  return {static_cast<double>(span.start) / rate, static_cast<double>(span.end) / rate};
}

plot::Axis Raster::hertz() const {
  const double nyquist = rate / 2.0;
  return {std::min(kLowestHertz, nyquist / std::exp2(kFewestOctaves)), nyquist, plot::Scale::kLog};
}

Grid Raster::levels(const Excerpt& audio, const Progress& progress) const {
  Signal window = make_window(Window::kBlackman, window_size, false);
  window *= 2 / window.sum();
  const Eigen::ArrayXd edges = row_edges(*this);
  const Index frames = ceil_div(2 * span.size(), columns * window_size);  // in each column
  Grid picture(rows, columns);
  Tally tally(progress, columns);
  parallel_chunks(columns, kColumnsPerTask, [&](Index first, Index count) {
    RealFft<float> fft(window_size);
    for (Index column = first; column < first + count; ++column, tally.add()) {
      Eigen::ArrayXf power = Eigen::ArrayXf::Zero(window_size / 2 + 1);
      for (Index frame = column * frames; frame < (column + 1) * frames; ++frame) {
        const Index centre = span.start + (2 * frame + 1) * span.size() / (2 * columns * frames);
        const Samples samples = audio.read(centre - window_size / 2, window_size);
        for (Index channel = 0; channel < samples.cols(); ++channel) {
          fft.time() = samples.col(channel).cast<float>() * window;
          fft.forward();
          power += fft.bins().abs2();
        }
      }
      for (Index row = 0; row < rows; ++row) {
        picture(row, column) = row_power(power, edges[row], edges[row + 1]);
      }
    }
  });
  return 10 * (picture / static_cast<float>(frames * audio.channels()))
                  .max(std::numeric_limits<float>::min())
                  .log10();
}

Marks Raster::cover(const std::vector<Label>& regions) const {
  Marks marks = Marks::Zero(rows, columns);
  for (const Label& region : regions) {
    const FrequencyBand band = region.band.value_or(FrequencyBand{0, hertz().high});
    const auto [column, width] =
        touched(seconds().position(region.start), seconds().position(region.end), columns);
    const auto [row, height] =
        touched(hertz().position(band.low), hertz().position(band.high), rows);
    marks.block(row, column, height, width) = true;
  }
  return marks;
}

}  // namespace stemfill::report
