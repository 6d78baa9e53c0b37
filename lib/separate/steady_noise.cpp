#include "separate/steady_noise.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/tunable.h"
#include "io/resampled_source.h"
#include "separate/atoms.h"
#include "spectral/smoothing.h"
#include "spectral/stft_kernel.h"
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
  /// The seconds in which the noise is sought where a block's floor is below the example's.
  double stretch = tunable("separate.noise.stretch", 1.5, 1, 4);
  /// An example that would pass as steady is still cut if it has this many times its steady part's
  /// power.
  float contamination = tunable("separate.noise.contamination", 1.5F, 1.1, 4);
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

// A recording's powers, and the grid and scale on which an example is compared with them.
struct Recording {
  Grid powers;
  StftSettings settings;
  Level level;
  int rate;
  Index known;  // the bins that the example has
};

// The part of an example's `samples` that is steady noise; empty if none is. Only one that
// `is_named` as noise is cut.
Interval noise_part(const Samples& samples, const Recording& recording, bool is_named) {
  const StftSettings& settings = recording.settings;
  const auto is_steady = [&](const Grid& powers, bool is_lenient) {
    return is_steady_noise(powers, recording.powers, settings, recording.rate, recording.known,
                           is_lenient);
  };
  const Grid example = mean_powers(samples, recording.level, settings);
  const Interval all{0, samples.rows()};
  const Interval uncut = is_steady(example, false) ? all : Interval{};
  if (!is_named) return uncut;

  const Interval frames = steady_frames(example.topRows(recording.known));
  const auto centre = [&](Index frame) { return settings.size / 2 + frame * settings.hop; };
  const Interval part =
      all.within({frames.start == 0 ? 0 : centre(frames.start),
                  frames.end == example.cols() ? all.end : centre(frames.end - 1)});
  if (part.size() < kMinWindowSize || part == uncut) return uncut;
  const Grid powers =
      mean_powers(samples.middleRows(part.start, part.size()), recording.level, settings);
  if (!uncut.empty() && example.mean() < kDenoise.contamination * powers.mean()) return uncut;
  // A brief pause in a sound from elsewhere is not what the example is of.
  const bool is_pause =
      part.size() < all.size() / 4 &&
      !NoiseSpectrum(powers, settings, recording.known).common_ratio_in(recording.powers);
  return !is_pause && is_steady(powers, true) ? part : uncut;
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
        spectrum_(stft_.forward(noisy)),
        ratios_(spectrum_.abs2()) {}

  // |x|^2, until start().
  [[nodiscard]] const Grid& powers() const { return ratios_; }

  // The first round. The noise has these `variances`, times `levels` in equal bands and stretches.
  void start(const Eigen::ArrayXf& variances, const Grid& levels) {
    variances_.resize(variances.size(), levels.cols());
    for (Index band = 0; band < levels.rows(); ++band) {
      const Interval bins = part_of({0, variances.size()}, band, levels.rows());
      variances_.middleRows(bins.start, bins.size()) =
          bins.of(variances).matrix() * levels.row(band).matrix();
    }
    variances_ += 1e-14F;  // the bins' mean power is about 1
    for (Index frame = 0; frame < stft_.frames(); ++frame)
      ratios_.col(frame) /= variances_in(frame);
    const Grid ratios =
        gaussian_smoothed(ratios_, kDenoise.smoothing_bins, kDenoise.smoothing_frames);
    apply([&](Index frame) -> Signal {
      return (ratios.col(frame) - kDenoise.oversubtraction).max(0) + kDenoise.floor;
    });
  }

  // A later round, from the wanted sound of the one before.
  void refine(const Signal& wanted) {
    Grid roots(bands_.count(), stft_.frames());
    stft_.analyse(wanted, [&](Index frame, const Stft::Bins& bins) {
      // Eigen vectorises no expression that has abs2() in it.
      ratios_.col(frame) = bins.abs2();
      ratios_.col(frame) /= variances_in(frame);
      roots.col(frame) = bands_.sums((ratios_.col(frame) + 1e-6F).sqrt());
    });
    NmfOptions options;
    options.rank = kDenoise.rank;
    options.iterations = kDenoise.iterations;
    options.keep_history = false;
    factors_ = factorize(roots, {}, options, factors_).factors;
    const Grid model =
        Factors{factors_.bases.colwise() / bands_.widths(), factors_.activations}.product();
    apply([&](Index frame) -> Signal {
      return kDenoise.scale * ((ratios_.col(frame) + kDenoise.floor) *
                               bands_.spread(model.col(frame).square() + kDenoise.floor))
                                  .sqrt();
    });
  }

  [[nodiscard]] const Signal& noise() const { return noise_; }
  // The posterior variance of each sample.
  [[nodiscard]] const Signal& risk() const { return risk_; }

 private:
  // Linear between the middles of the stretches.
  [[nodiscard]] Signal variances_in(Index frame) const {
    const Index last = variances_.cols() - 1;
    const double share = (static_cast<double>(frame) + 0.5) / static_cast<double>(stft_.frames());
    const double place = std::max(share * static_cast<double>(last + 1) - 0.5, 0.0);
    const auto before = static_cast<Index>(place);
    if (before == last) return variances_.col(last);
    const auto weight = static_cast<float>(place - std::floor(place));
    return (1 - weight) * variances_.col(before) + weight * variances_.col(before + 1);
  }

  void apply(const auto& prior_snr) {
    Signal risks(stft_.frames());
    noise_ = stft_.synthesise([&](Index frame, Stft::Bins bins) {
      const Signal snr = prior_snr(frame);
      const Signal shares = (1 + snr).inverse();
      bins = spectrum_.col(frame);
      scale_bins(shares.data(), shares.size(), bins.data());
      risks[frame] = (snr * shares * variances_in(frame)).mean();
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
  Grid variances_;  // bins x stretches
  Grid ratios_;     // q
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

  Recording recording{Grid::Zero(settings.bins(), training.spectra.front().cols()), settings,
                      noise.level_, mixture.rate, known_bins(settings)};
  for (const Spectrogram& channel : training.spectra) {
    recording.powers += channel.abs2() / static_cast<float>(mixture.channels);
  }
  const Interval part = noise_part(samples, recording, names_noise(name));
  if (part.empty()) return std::nullopt;
  if (part.size() < samples.rows()) {
    samples = samples.middleRows(part.start, part.size()).eval();
    noise.warnings_.push_back(fmt::format(
        "only {:.2f} s of the example '{}' is steady noise, and only that noise was removed. To "
        "remove its other sound instead, name the example after that sound",
        static_cast<double>(part.size()) / mixture.rate, name));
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
  const Grid& powers = filters.back()->powers();
  const Index stretches = signal.size() / samples_in(kDenoise.stretch, shape_.rate);
  const Grid levels =
      axis.spectra.back().levels_in(powers, std::clamp<Index>(stretches, 1, powers.cols()));
  parallel_for(windows, [&](Index n) { filters[n]->start(axis.spectra[n].variances(), levels); });
  for (int round = 0; round < kDenoise.rounds; ++round) {
    progress(round + 1, kDenoise.rounds + 1);
    const Signal wanted = noisy - averaged_noise(filters);
    parallel_for(windows, [&](Index n) { filters[n]->refine(wanted); });
  }
  return hum + averaged_noise(filters);
}

}  // namespace stemfill
