#include "separate/steady_noise.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/tunable.h"
#include "io/resampled_source.h"
#include "separate/atoms.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct DenoiseTuning {
  /// The windows are the powers of two nearest to these many seconds.
  double short_window = tunable("separate.noise.short_window", 0.033, 0.008, 0.06);
  double long_window = tunable("separate.noise.long_window", 0.128, 0.06, 0.4);
  /// In the first round xi = max(p - `oversubtraction`, 0), with p = |x|^2 / n under a Gaussian
  /// with these deviations in bins and frames.
  float oversubtraction = tunable("separate.noise.oversubtraction", 2.0F, 1, 3);
  float smoothing_bins = tunable("separate.noise.smoothing_bins", 0.8F, 0, 3);
  float smoothing_frames = tunable("separate.noise.smoothing_frames", 2.0F, 0, 6);
  /// The rounds after it, and the rank and iterations of the NMF in each.
  int rounds = tunable("separate.noise.rounds", 3, 0, 5);
  int rank = tunable("separate.noise.rank", 32, 8, 96);
  int iterations = tunable("separate.noise.iterations", 8, 4, 40);
  /// c.
  float scale = tunable("separate.noise.scale", 1.05F, 0.5, 3);
  /// Added to q and z. The noise that it lets through is steady, and hides what is left of peaks.
  float floor = tunable("separate.noise.floor", 0.08F, 0.002, 0.2);
  /// A window counts by its posterior variance, averaged over about so many seconds, to the
  /// power -4.
  double risk_time = tunable("separate.noise.risk_time", 0.1, 0.02, 1);
};
const DenoiseTuning kDenoise;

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

// The mean over the channels of |STFT|^2, without their offsets.
Grid mean_powers(const Samples& samples, const Level& level, const StftSettings& settings) {
  Grid sum;
  for (const auto& channel : samples.colwise()) {
    const Grid powers = whole_frame_powers(level.normalised(channel - channel.mean()), settings);
    sum = sum.size() == 0 ? powers : sum + powers;
  }
  return sum / static_cast<float>(samples.cols());
}

// The eigenvectors of the channels' covariance.
Eigen::MatrixXd principal_axes(const Spectrograms& spectra) {
  const Index channels = std::ssize(spectra);
  Eigen::MatrixXd covariance(channels, channels);
  parallel_for(channels, [&](Index row) {
    for (Index column = 0; column <= row; ++column) {
      covariance(row, column) =
          (spectra[row] * spectra[column].conjugate()).real().cast<double>().sum();
    }
  });
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(covariance).eigenvectors();
}

// The Wiener filter on one window.
class NoiseFilter {
 public:
  NoiseFilter(const Signal& noisy, const StftSettings& settings, int rate)
      : stft_(settings, noisy.size()),
        bands_(settings, rate),
        rate_(rate),
        spectrum_(stft_.forward(noisy)) {}

  [[nodiscard]] Grid powers() const { return spectrum_.abs2(); }

  // The first round. The noise has these `variances`, times `levels` in equal bands.
  void start(Eigen::ArrayXf variances, const Eigen::ArrayXf& levels) {
    for (Index band = 0; band < levels.size(); ++band) {
      part_of({0, variances.size()}, band, levels.size()).of(variances) *= levels[band];
    }
    variances_ = variances + 1e-14F;  // the bins' mean power is about 1
    const Grid ratios = gaussian_smoothed(powers().colwise() / variances_, kDenoise.smoothing_bins,
                                          kDenoise.smoothing_frames);
    apply([&](Index frame) -> Signal {
      return (ratios.col(frame) - kDenoise.oversubtraction).max(0) + kDenoise.floor;
    });
  }

  // A later round, from the wanted sound of the one before.
  void refine(const Signal& wanted) {
    const Eigen::ArrayXf whitening = variances_.inverse();
    Grid ratios(stft_.bins(), stft_.frames());
    stft_.analyse(wanted, [&](Index frame, const Stft::Bins& bins) {
      ratios.col(frame) = (bins.abs2() * whitening + 1e-6F).sqrt();
    });
    NmfOptions options;
    options.rank = kDenoise.rank;
    options.iterations = kDenoise.iterations;
    options.keep_history = false;
    factors_ = factorize(bands_.sums(ratios), {}, options, factors_).factors;
    const Grid model = bands_.spread(factors_.product().colwise() / bands_.widths());
    apply([&](Index frame) -> Signal {
      return kDenoise.scale * (ratios.col(frame).square() + kDenoise.floor).sqrt() *
             (model.col(frame).square() + kDenoise.floor).sqrt();
    });
  }

  [[nodiscard]] const Signal& noise() const { return noise_; }
  // The posterior variance of each sample.
  [[nodiscard]] const Signal& risk() const { return risk_; }

 private:
  void apply(const auto& prior_snr) {
    Signal risks(stft_.frames());
    noise_ = stft_.synthesise([&](Index frame, Stft::Bins bins) {
      const Signal snr = prior_snr(frame);
      const Signal shares = (1 + snr).inverse();
      bins = spectrum_.col(frame) * shares;
      risks[frame] = (snr * shares * variances_).mean();
    }) / stft_.coverage();

    const Index hop = stft_.settings().hop;
    const double deviation = kDenoise.risk_time * rate_ / static_cast<double>(hop);
    risks =
        gaussian_smoothed(risks, static_cast<float>(deviation), 0) / stft_.window().square().sum();
    const Signal ramp = Signal::LinSpaced(hop + 1, 0, 1).head(hop);
    Grid between(hop, risks.size() - 1);
    for (Index frame = 0; frame < between.cols(); ++frame) {
      between.col(frame) = risks[frame] + ramp * (risks[frame + 1] - risks[frame]);
    }
    risk_ = between.reshaped().segment(-stft_.settings().offset, stft_.length());
  }

  Stft stft_;
  Bands bands_;
  int rate_;
  Spectrogram spectrum_;
  Eigen::ArrayXf variances_;
  Factors factors_;
  Signal noise_;
  Signal risk_;
};

Signal averaged_noise(const std::vector<std::optional<NoiseFilter>>& filters) {
  const NoiseFilter& first = *filters.front();
  const NoiseFilter& last = *filters.back();
  const Signal weights = (1 + (last.risk() / first.risk()).square().square()).inverse();
  return first.noise() + weights * (last.noise() - first.noise());
}

}  // namespace

std::optional<SteadyNoise> SteadyNoise::from(const AudioSources& examples,
                                             const AudioShape& mixture, const TrainingSet& training,
                                             const StftSettings& settings, bool keeps_settings) {
  const Samples samples = noise_samples(examples, mixture);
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

  const Grid example = mean_powers(samples, noise.level_, settings);
  Grid recording = Grid::Zero(settings.bins(), training.spectra.front().cols());
  for (const Spectrogram& channel : training.spectra) {
    recording += channel.abs2() / static_cast<float>(mixture.channels);
  }
  if (!is_steady_noise(example, recording, settings, mixture.rate, known_bins(settings))) {
    return std::nullopt;
  }

  for (const double seconds : {kDenoise.short_window, kDenoise.long_window}) {
    const Index size = window_size_near(seconds, mixture.rate);
    noise.windows_.push_back({.window = Window::kHann, .size = size, .hop = size / 4});
  }
  if (keeps_settings) noise.windows_ = {settings};
  noise.rotation_ = principal_axes(training.spectra);
  for (const auto& direction : noise.rotation_.colwise()) {
    Signal signal = noise.level_.normalised(
        samples.cols() == 1 ? Waveform(samples) : Waveform(samples.matrix() * direction));
    Axis& axis = noise.axes_.emplace_back(Axis{Hum(signal, mixture.rate), {}});
    signal -= axis.hum.in(signal);
    for (const StftSettings& window : noise.windows_) {
      axis.spectra.emplace_back(whole_frame_powers(signal, window), window, known_bins(window));
    }
  }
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
  Samples rotated = audio.matrix().lazyProduct(rotation_);
  parallel_for(rotated.cols(), progress, [&](Index axis, const Progress& own) {
    rotated.col(axis) =
        level_.restored(on_axis(axes_[axis], level_.normalised(rotated.col(axis)), own));
  });
  return rotated.matrix().lazyProduct(rotation_.transpose());
}

Signal SteadyNoise::on_axis(const Axis& axis, const Signal& signal,
                            const Progress& progress) const {
  // As on the second axis of a mono recording in two channels.
  if (signal.abs().maxCoeff() < 1e-9F) return Signal::Zero(signal.size());
  const Signal hum = axis.hum.in(signal);
  const Signal noisy = signal - hum;

  const Index windows = std::ssize(windows_);
  std::vector<std::optional<NoiseFilter>> filters(windows);
  parallel_for(windows, [&](Index n) { filters[n].emplace(noisy, windows_[n], shape_.rate); });
  const Eigen::ArrayXf levels = axis.spectra.back().levels_in(filters.back()->powers());
  parallel_for(windows, [&](Index n) { filters[n]->start(axis.spectra[n].variances(), levels); });
  for (int round = 0; round < kDenoise.rounds; ++round) {
    progress(round + 1, kDenoise.rounds + 1);
    const Signal wanted = noisy - averaged_noise(filters);
    parallel_for(windows, [&](Index n) { filters[n]->refine(wanted); });
  }
  return hum + averaged_noise(filters);
}

}  // namespace stemfill
