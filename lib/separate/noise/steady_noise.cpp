#include "separate/noise/steady_noise.h"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "core/tunable.h"
#include "io/resampled_source.h"
#include "separate/examples.h"
#include "separate/noise/example.h"
#include "separate/noise/filter.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct NoiseWindowTuning {
  /// The windows are the powers of two nearest to these many seconds.
  double short_window = tunable("separate.noise.short_window", 0.033, 0.008, 0.06);
  double long_window = tunable("separate.noise.long_window", 0.128, 0.06, 0.4);
};
const NoiseWindowTuning kNoiseWindows;

constexpr double kNoiseBlockSeconds = 12;
// Of an example or a block, in all channels.
constexpr Index kMostSamples = 8'000'000;

// At most 20 s of the examples, end to end, at the mixture's rate: in its channels if they all have
// those, and otherwise in mono.
Samples noise_samples(const AudioSources& examples, const AudioShape& mixture) {
  const Index most = std::min(samples_in(20, mixture.rate), kMostSamples / mixture.channels);
  const bool is_alike = std::ranges::all_of(examples, [&](const AudioSource* example) {
    return example->shape().channels == mixture.channels;
  });
  Samples all(0, is_alike ? mixture.channels : 1);
  for (const AudioSource* example : examples) {
    const ResampledSource source(*example, mixture.rate);
    const Index count = std::min(source.shape().length, ceil_div(most, std::ssize(examples)));
    const Samples samples = source.read((source.shape().length - count) / 2, count);
    all.conservativeResize(all.rows() + count, Eigen::NoChange);
    all.bottomRows(count) = is_alike ? samples : Samples(samples.rowwise().mean());
  }
  return all;
}

// The eigenvectors of the channels' covariance.
Eigen::MatrixXd principal_axes(const Spectrograms& spectra) {
  const Index channels = std::ssize(spectra);
  if (channels == 1) return Eigen::MatrixXd::Ones(1, 1);
  const auto parts = [&](Index channel) {
    const Spectrogram& bins = spectra[channel];
    return Grid::Map(reinterpret_cast<const float*>(bins.data()), 2 * bins.rows(), bins.cols());
  };
  Eigen::MatrixXd covariance(channels, channels);
  parallel_for(channels, [&](Index row) {
    for (Index column = 0; column <= row; ++column) {
      // Re(a conj b) is the dot product of the real and imaginary parts.
      const Eigen::ArrayXf frames = (parts(row) * parts(column)).colwise().sum();
      covariance(row, column) = frames.cast<double>().sum();
    }
  });
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(covariance).eigenvectors();
}

// samples x gains. Eigen's own product is several times slower on so few columns.
template <class Real>
Eigen::ArrayX<Real> mix_of(const Eigen::ArrayXX<Real>& samples, const Eigen::VectorXd& gains) {
  const auto part = [&](Index n) { return static_cast<Real>(gains[n]) * samples.col(n); };
  Eigen::ArrayX<Real> mix = part(0);
  for (Index n = 1; n < gains.size(); ++n) mix += part(n);
  return mix;
}

}  // namespace

std::optional<SteadyNoise> SteadyNoise::from(const std::string& name, const AudioSources& examples,
                                             const AudioShape& mixture, const TrainingSet& training,
                                             const StftSettings& settings, bool keeps_settings) {
  Samples samples = noise_samples(examples, mixture);
  if (training.is_silent || (samples == 0).all()) return std::nullopt;
  SteadyNoise noise;
  noise.shape_ = mixture;
  noise.level_ = training.normalisation.level;
  const auto known_bins = [&](const StftSettings& grid) {
    double share = 1;
    for (const AudioSource* example : examples) {
      share = std::min(share, 2 * pass_band(*example, mixture.rate) / mixture.rate);
    }
    return std::max<Index>(static_cast<Index>(share * static_cast<double>(grid.bins())), 1);
  };

  MixturePowers heard{Grid::Zero(settings.bins(), training.spectra.front().cols()), settings,
                      noise.level_, mixture.rate, known_bins(settings)};
  parallel_for(heard.powers.cols(), [&](Index frame) {
    for (const Spectrogram& channel : training.spectra) {
      heard.powers.col(frame) += channel.col(frame).abs2() / static_cast<float>(mixture.channels);
    }
  });
  const Interval part = noise_part(samples, heard, names_noise(name));
  if (part.empty()) return std::nullopt;
  if (part.size() < samples.rows()) {
    samples = samples.middleRows(part.start, part.size()).eval();
    noise.warnings_.push_back(fmt::format(
        "only {:.2f} s of the example '{}' is steady noise, and only that noise was removed. To "
        "remove its other sound instead, name the example after that sound",
        static_cast<double>(part.size()) / mixture.rate, name));
  }

  for (const double seconds : {kNoiseWindows.short_window, kNoiseWindows.long_window}) {
    const Index size = window_size_near(seconds, mixture.rate);
    noise.windows_.push_back({.window = Window::kSqrtHann, .size = size, .hop = size / 2});
  }
  if (keeps_settings) noise.windows_ = {settings};
  noise.rotation_ = principal_axes(training.spectra);
  noise.axes_.resize(mixture.channels);
  parallel_for(mixture.channels, [&](Index n) {
    // A mono example stands for every axis of the mixture.
    Signal signal = noise.level_.normalised(
        samples.cols() == 1 ? Waveform(samples) : mix_of(samples, noise.rotation_.col(n)));
    Axis& axis = noise.axes_[n] = {Hum(signal, mixture.rate), {}};
    signal -= axis.hum.in(signal);
    for (const StftSettings& window : noise.windows_) {
      axis.spectra.emplace_back(whole_frame_powers(signal, window), window, known_bins(window));
    }
  });
  return noise;
}

Index SteadyNoise::lines() const {
  Index most = 0;
  for (const Axis& axis : axes_) most = std::max(most, axis.hum.lines());
  return most;
}

BlockPlan SteadyNoise::plan() const {
  const StftSettings& longest = windows_.back();
  const Index margin = round_up(longest.size, longest.hop);
  const Index length = std::max(
      std::min(samples_in(kNoiseBlockSeconds, shape_.rate), kMostSamples / shape_.channels),
      8 * margin);
  // Four copies of the samples, and on an axis five grids for each window.
  const double per_sample = 32.0 * static_cast<double>(shape_.channels) +
                            24 * longest.redundancy() * std::min<double>(shape_.channels, 2);
  return {shape_, cross_faded_blocks(shape_.length, length, margin, longest.hop),
          per_sample * static_cast<double>(std::min(length, shape_.length))};
}

Samples SteadyNoise::in(const Samples& audio, const Progress& progress) const {
  Grid on_axes(audio.rows(), audio.cols());
  parallel_for(audio.cols(), progress, [&](Index axis, const Progress& own) {
    const Signal signal = level_.normalised(mix_of(audio, rotation_.col(axis)));
    on_axes.col(axis) = on_axis(axes_[axis], signal, own);
  });
  Samples noise(audio.rows(), audio.cols());
  parallel_for(audio.cols(), [&](Index channel) {
    noise.col(channel) = level_.restored(mix_of(on_axes, rotation_.row(channel)));
  });
  return noise;
}

Signal SteadyNoise::on_axis(const Axis& axis, const Signal& signal,
                            const Progress& progress) const {
  // As on the second axis of a mono recording in two channels.
  if (signal.abs().maxCoeff() < 1e-9F) return Signal::Zero(signal.size());
  if (axis.hum.lines() == 0)
    return wiener_noise(signal, windows_, axis.spectra, shape_.rate, progress);
  const Signal hum = axis.hum.in(signal);
  return hum + wiener_noise(signal - hum, windows_, axis.spectra, shape_.rate, progress);
}

}  // namespace stemfill
