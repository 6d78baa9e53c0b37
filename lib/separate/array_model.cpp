#include "separate/array_model.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "core/tunable.h"
#include "separate/array_fit.h"
#include "separate/atoms.h"
#include "separate/bands.h"
#include "separate/distinct_channels.h"
#include "spatial/arrival_times.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct ArrayModelTuning {
  /// The window is the power of two nearest to this many seconds.
  double window = tunable("separate.array.window", 0.256, 0.06, 0.6);
  /// From this ArrivalTimes::evidence on, a recording is taken to be from microphones.
  float least_evidence = tunable("separate.array.least_evidence", 0.3F, 0.05, 0.6);
  /// And from this ArrivalTimes::diversity on.
  float least_diversity = tunable("separate.array.least_diversity", 0.02F, 0.002, 0.2);
  /// A fit whose cost is higher by this much in each bin has 1/e of the weight.
  double temperature = tunable("separate.array.temperature", 0.08, 0.005, 0.3);
  /// From this correlation between the fits on, their mean is used whole.
  double agreement = tunable("separate.array.agreement", 0.95, 0.5, 1);
  /// Updates of H in each block.
  int updates = tunable("separate.array.updates", 8, 4, 40);
};
const ArrayModelTuning kArrayModel;

using Order = std::vector<Index>;

// For each row, a column of its own: the highest scores are taken first.
Order greedy_match(Eigen::ArrayXXd scores) {
  Order order(scores.rows());
  for (Index step = 0; step < scores.rows(); ++step) {
    Index row = 0;
    Index column = 0;
    scores.maxCoeff(&row, &column);
    order[row] = column;
    scores.row(row) = -HUGE_VAL;
    scores.col(column) = -HUGE_VAL;
  }
  return order;
}

double overlap(const Spectrogram& a, const Spectrogram& b) {
  return a.reshaped().matrix().dot(b.reshaped().matrix()).real();
}

// The share of the channels' energy that a filter on the loudest does not predict.
double incoherence(const Spectrograms& spectra) {
  const Spectrogram& loudest = *std::ranges::max_element(
      spectra, {}, [](const Spectrogram& channel) { return channel.abs2().sum(); });
  const Signal power = loudest.abs2().rowwise().sum() + 1e-30F;
  double left = 0;
  double all = 1e-30;
  for (const Spectrogram& channel : spectra) {
    if (&channel == &loudest) continue;
    const Signal own = channel.abs2().rowwise().sum();
    left += (own - (channel * loudest.conjugate()).rowwise().sum().abs2() / power).sum();
    all += own.sum();
  }
  return left / all;
}

class ArrayModel {
 public:
  ArrayModel(const ArrayRequest& request, const AudioSource& mixture, const StftSettings& stft,
             const ArrivalTimes& arrivals, const Progress& progress)
      : mixture_(mixture),
        stft_(stft),
        sources_(request.sources),
        bands_(stft, mixture_.shape().rate) {
    ArrayProblem problem = problem_of(request, arrivals);
    std::vector<FastMnmf> fits = fit_array(problem, request.options, progress);
    Eigen::ArrayXd costs = Eigen::ArrayXd::NullaryExpr(std::ssize(fits), [&](Index n) {
      const double cost = fits[n].cost(problem.spectra);
      return std::isfinite(cost) ? cost : HUGE_VAL;
    });
    Index best = 0;
    costs -= costs.minCoeff(&best);
    const double cells =
        (fits[best].weights.sum() + 1e-30) * static_cast<double>(problem.spectra.frames());
    const Eigen::ArrayXd weights = (-costs / cells / kArrayModel.temperature).exp();
    rank_ = fits[best].rank();
    Spectrograms reference = images_of(fits[best], problem.spectra);
    const Order order = order_of(reference);
    reference = centred(std::move(reference), order);

    // The mean correlation of the best fit with each other, about equal shares.
    double shared = 0;
    double all = 0;
    for (Index n = 0; n < costs.size(); ++n) {
      if (!std::isfinite(costs[n])) continue;
      Order own = order;
      if (n != best) {
        const Spectrograms images = centred(images_of(fits[n], problem.spectra), order);
        const Eigen::ArrayXXd overlaps = Eigen::ArrayXXd::NullaryExpr(
            sources_, sources_, [&](Index i, Index j) { return overlap(reference[i], images[j]); });
        for (Index i = 0; const Index j : greedy_match(overlaps)) {
          shared += overlaps(i, j);
          all += (overlap(reference[i], reference[i]) + overlap(images[j], images[j])) / 2;
          own[i++] = order[j];
        }
      }
      constexpr double kLeastWeight = 0.1;
      if (weights[n] < kLeastWeight) continue;
      members_.push_back({std::move(fits[n]), {}, std::move(own), weights[n]});
      members_.back().remixing = members_.back().model.remixing();
    }
    agreement_ = all > 0 ? std::max(shared / all, 0.0) : 1;
  }

  [[nodiscard]] Index size() const { return std::ssize(members_); }
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] double agreement() const { return agreement_; }
  /// Whether each source is more like its own example than like any other.
  [[nodiscard]] bool matches_examples() const { return matches_examples_; }

  /// The less the fits agree, the more these leave of the mixture.
  [[nodiscard]] std::vector<Samples> stems_of(const Block& block, const Progress& progress) const {
    const AnalysedBlock analysed(mixture_, stft_, block.read, normalisation_);
    MicrophoneSpectra spectra(analysed.spectra());
    spectra.scale(scales_.inverse());
    std::vector<FastMnmf> models;
    double total = 0;
    for (const Member& member : members_) {
      progress(std::ssize(models), size());
      FastMnmf& model = models.emplace_back(member.model);
      const Index frames = model.activations.cols() / sources_;
      model.activations.resize(rank_, sources_ * spectra.frames());
      for (Index n = 0; n < sources_; ++n) {
        model.activations.middleCols(n * spectra.frames(), spectra.frames()).colwise() =
            member.model.activations.middleCols(n * frames, frames).rowwise().mean();
      }
      for (int update = 0; update < kArrayModel.updates; ++update) {
        model.update(spectra, {.diagonaliser = false, .bases = false});
      }
      total += member.weight;
    }

    const double trust = std::sqrt(std::min(agreement_ / kArrayModel.agreement, 1.0));
    const Stft& stft = analysed.stft();
    std::vector<Samples> stems(sources_, Samples(analysed.audio().rows(), spectra.channels()));
    for (Index n = 0; n < sources_; ++n) {
      Spectrograms sum(spectra.channels(), Spectrogram::Zero(spectra.rows(), spectra.frames()));
      for (Index k = 0; k < size(); ++k) {
        const Member& member = members_[k];
        const Spectrograms images = models[k].images(spectra, member.order[n], member.remixing);
        for (Index m = 0; m < spectra.channels(); ++m) {
          sum[m] += static_cast<float>(trust * member.weight / total) * images[m];
        }
      }
      parallel_for(spectra.channels(), [&](Index m) {
        const Signal image = stft.synthesise([&](Index frame, Stft::Bins bins) {
          bins = (sum[m].col(frame) * scales_.col(m)).head(stft.bins());
        });
        stems[n].col(m) = normalisation_.level.restored(image / stft.coverage());
      });
    }
    return stems;
  }

 private:
  struct Member {
    FastMnmf model;
    Spectrogram remixing;
    Order order;  // the model's source for each stem
    double weight;
  };

  ArrayProblem problem_of(const ArrayRequest& request, const ArrivalTimes& arrivals) {
    // Q has a row's worth of unknowns for each channel in each bin.
    const Index least_frames = 16 * mixture_.shape().channels;
    const TrainingSet training = training_set_of(mixture_, stft_, {}, least_frames);
    normalisation_ = training.normalisation;
    ArrayProblem problem{
        MicrophoneSpectra(training.spectra),
        {},
        static_cast<double>(mixture_.shape().rate) / static_cast<double>(stft_.size),
        arrivals.delays};
    // The channels are made equally loud, and then the bins.
    const Grid power = problem.spectra.mean_power();
    Signal levels = power.colwise().mean();
    levels += 1e-4F * levels.maxCoeff(&loudest_) + 1e-20F;
    problem.power = (power.rowwise() / levels.transpose()).rowwise().mean();
    scales_ = ((problem.power + 1e-6F).matrix() * levels.matrix().transpose()).array().sqrt();
    scales_.rowwise() *= arrivals.polarities.transpose();
    problem.spectra.scale(scales_.inverse());

    for (const AudioSources& examples : request.examples) {
      const Grid magnitudes =
          example_magnitudes(examples, stft_, mixture_.shape().rate, bands_,
                             bands_.magnitudes(training.spectra).rowwise().mean());
      example_bases_.push_back(factorize(magnitudes, {}, example_nmf()).factors.bases);
      const Grid bases = bands_.spread(example_bases_.back().colwise() / bands_.widths());
      problem.seeds.emplace_back(
          (bases.colwise() / scales_.col(loudest_).head(bases.rows())).square());
    }
    return problem;
  }

  static NmfOptions example_nmf() {
    NmfOptions options;
    options.rank = 16;
    options.iterations = 30;
    return options;
  }

  // Each source at the loudest channel.
  [[nodiscard]] Spectrograms images_of(const FastMnmf& model,
                                       const MicrophoneSpectra& spectra) const {
    const Spectrogram row =
        model.remixing().middleCols(loudest_ * spectra.channels(), spectra.channels());
    Spectrograms images;
    for (Index n = 0; n < sources_; ++n) {
      images.emplace_back(
          (model.images(spectra, n, row)[0].colwise() * scales_.col(loudest_).cast<Complex>())
              .topRows(spectra.bins()));
    }
    return images;
  }

  // In this order, and less their mean.
  static Spectrograms centred(Spectrograms images, const Order& order) {
    Spectrogram mean = 0 * images[0];
    for (const Spectrogram& image : images) mean += image / static_cast<float>(images.size());
    Spectrograms result;
    for (const Index n : order) result.emplace_back(std::move(images[n])) -= mean;
    return result;
  }

  // The examples' sources, each of which their bases fit best; then the others from low to high.
  Order order_of(const Spectrograms& images) {
    Eigen::ArrayXXd fits(std::ssize(example_bases_), sources_);
    Eigen::ArrayXd centres(sources_);
    for (Index n = 0; n < sources_; ++n) {
      const Signal power = images[n].abs2().rowwise().sum() + 1e-30F;
      centres[n] =
          (power * Signal::LinSpaced(power.size(), 1, static_cast<float>(power.size())).log())
              .sum() /
          power.sum();
      if (fits.rows() == 0) continue;
      const Grid magnitudes = bands_.magnitudes(std::span(images).subspan(n, 1));
      NmfOptions options = example_nmf();
      options.fixed_bases = options.rank;
      for (Index k = 0; k < fits.rows(); ++k) {
        const NmfResult fit = factorize(magnitudes, {}, options, {example_bases_[k], {}});
        fits(k, n) = -std::log(fit.history.back().cost / magnitudes.sum() + 1e-30);
      }
    }
    Order order = greedy_match(fits.rows() > 1 ? fits.rowwise() - fits.colwise().mean() : fits);
    for (Index k = 0; k < fits.rows(); ++k) {
      matches_examples_ = matches_examples_ && fits(k, order[k]) == fits.col(order[k]).maxCoeff();
    }
    const Index named = std::ssize(order);
    for (Index n = 0; n < sources_; ++n) {
      if (std::ranges::count(order, n) == 0) order.push_back(n);
    }
    std::ranges::sort(order.begin() + named, order.end(), {}, [&](Index n) { return centres[n]; });
    return order;
  }

  const AudioSource& mixture_;
  StftSettings stft_;
  Index sources_;
  Bands bands_;
  Normalisation normalisation_;
  Grid scales_;  // bins x channels: what the spectra are divided by
  Index loudest_ = 0;
  std::vector<Grid> example_bases_;
  std::vector<Member> members_;
  Index rank_ = 0;
  double agreement_ = 1;
  bool matches_examples_ = true;
};

void check_array_request(const ArrayRequest& request) {
  const Index channels = request.mixture.shape().channels;
  const std::string_view method =
      name_of(kMethodNames, request.options.method.value_or(Method::kFastMnmf));
  if (channels < 2 || channels > kMaxMicrophones || request.sources > kMaxMicrophones) {
    throw UsageError(
        "{} takes 2 to {} channels and up to as many sources, but {} has {} channel(s) and {} "
        "sources",
        method, kMaxMicrophones, request.mixture.name(), channels, request.sources);
  }
  if (request.options.method == Method::kIlrma && request.sources > channels) {
    throw UsageError("ilrma needs a channel for each source, but {} has {} for {}; use fastmnmf",
                     request.mixture.name(), channels, request.sources);
  }
}

}  // namespace

std::optional<Splitter> learn_array(const ArrayRequest& request, SeparationSummary& summary,
                                    const Progress& progress) {
  const AudioShape& shape = request.mixture.shape();
  const SeparationOptions& options = request.options;
  const bool is_asked = options.asks_for_array();
  const bool is_blind = request.examples.empty();
  if (is_asked) {
    check_array_request(request);
  } else if (options.names_a_model() || options.binary || shape.channels < 2 ||
             std::max(shape.channels, request.sources) > kMaxMicrophones ||
             (!is_blind && std::ssize(request.examples) < request.sources)) {
    return std::nullopt;
  }
  const auto channels =
      std::make_shared<DistinctChannels>(request.mixture, request.glimpse.spectra);
  const ArrivalTimes arrivals =
      arrival_times(channels->among(request.glimpse.spectra),
                    shape.rate / static_cast<double>(request.short_size), request.sources);
  // One sound with a delay between its channels is still mono.
  constexpr double kLeastIncoherence = 1e-3;
  if (!is_asked && (arrivals.evidence < kArrayModel.least_evidence ||
                    arrivals.diversity < kArrayModel.least_diversity ||
                    incoherence(request.glimpse.spectra) < kLeastIncoherence)) {
    return std::nullopt;
  }

  const Index size = window_size_near(kArrayModel.window, shape.rate);
  const StftSettings stft = options.stft.over({Window::kHann, size, size / 4});
  const auto model = std::make_shared<ArrayModel>(request, *channels, stft, arrivals, progress);
  constexpr double kReliable = 0.6;
  const bool is_reliable = model->agreement() >= kReliable;
  if (!is_asked && !is_blind && !(is_reliable && model->matches_examples())) return std::nullopt;
  if (!is_reliable) {
    summary.warnings.emplace_back(
        "the stems are unreliable: separate runs disagree on where the sources are, so each stem "
        "keeps some of the others");
  }
  summary.method = options.method.value_or(Method::kFastMnmf);
  summary.models = model->size();
  summary.rank = model->rank();
  summary.stft = stft;

  // For the mixture, a stem and a fit's part in it: spectrograms; for all stems, samples.
  const Index frame_bytes =
      (32 * stft.bins() + 8 * stft.hop * (request.sources + 2)) * shape.channels;
  constexpr Index kBlockBytes = Index{150} << 20U;
  const Index frames = std::max(kBlockBytes / frame_bytes, 4 * context_frames(stft));
  const auto split = [&mixture = request.mixture, channels, model](const Block& block,
                                                                   const Progress& own) {
    std::vector<Samples> stems = model->stems_of(block, own);
    Samples rest = mixture.read(block.read.start, block.read.size());
    for (Samples& stem : stems) {
      stem = channels->widened(stem);
      rest -= stem;
    }
    for (Samples& stem : stems) stem += rest / static_cast<double>(stems.size());
    return stems;
  };
  const bool has_rest = !is_blind && std::ssize(request.examples) < request.sources;
  return Splitter{{shape, seamless_blocks(shape.length, frames, stft),
                   static_cast<double>(frame_bytes * (frames + 2 * context_frames(stft)))},
                  split,
                  has_rest ? std::optional(request.sources - 1) : std::nullopt};
}

}  // namespace stemfill
