#include "separate/array/ensemble.h"

#include <algorithm>

#include "core/assignment.h"
#include "core/tunable.h"
#include "separate/array/pool.h"
#include "separate/examples.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

struct ArrayEnsembleTuning {
  /// Updates of H in each block.
  int updates = tunable("separate.array.updates", 8, 4, 40);
};
const ArrayEnsembleTuning kArrayEnsemble;

NmfOptions example_nmf() {
  NmfOptions options;
  options.rank = 16;
  options.iterations = 30;
  return options;
}

// H for other frames starts from its mean over those that it was learnt on.
FastMnmf fitted_to(const MicrophoneSpectra& spectra, const FastMnmf& learnt) {
  FastMnmf model = learnt;
  const Index frames = learnt.activations.cols() / learnt.sources();
  model.activations.resize(learnt.rank(), learnt.sources() * spectra.frames());
  for (Index n = 0; n < learnt.sources(); ++n) {
    model.activations.middleCols(n * spectra.frames(), spectra.frames()).colwise() =
        learnt.activations.middleCols(n * frames, frames).rowwise().mean();
  }
  for (int update = 0; update < kArrayEnsemble.updates; ++update) {
    model.update(spectra, {.diagonaliser = false, .bases = false});
  }
  return model;
}

}  // namespace

ArrayEnsemble::ArrayEnsemble(const std::vector<AudioSources>& examples,
                             const SeparationOptions& options, const AudioSource& channels,
                             const StftSettings& stft, const ArrivalTimes& arrivals,
                             const Progress& progress)
    : stft_(stft), sources_(arrivals.delays.cols()), bands_(stft, channels.shape().rate) {
  const ArrayProblem problem = problem_of(examples, channels, arrivals);
  ArrayPool pool(fit_array(problem, options, progress), problem);
  const Eigen::MatrixXf contrasts = pool.contrasts();
  least_trust_ = pool.trust.minCoeff();
  parts_any_ = !contrasts.isZero(0);
  Eigen::MatrixXf mixing = reordering(order_of(pool.images));
  members_ = std::move(pool.members);
  if (!options.asks_for_array()) {
    mixing *= contrasts;
    for (ArrayFit& member : members_)
      member.permutations.probabilities.colwise() *= pool.certainties;
  }
  for (ArrayFit& member : members_) mix_sources(mixing, member);
}

ArrayProblem ArrayEnsemble::problem_of(const std::vector<AudioSources>& examples,
                                       const AudioSource& channels, const ArrivalTimes& arrivals) {
  // Q has a row's worth of unknowns for each channel in each bin.
  const Index least_frames = 16 * channels.shape().channels;
  const TrainingSet training = training_set_of(channels, stft_, {}, least_frames);
  normalisation_ = training.normalisation;
  ArrayProblem problem{MicrophoneSpectra(training.spectra),
                       {},
                       static_cast<double>(channels.shape().rate) / static_cast<double>(stft_.size),
                       arrivals.delays};
  // The channels are made equally loud, and then the bins.
  const Grid power = problem.spectra.mean_power();
  Signal levels = power.colwise().mean();
  levels += 1e-4F * levels.maxCoeff(&problem.loudest) + 1e-20F;
  problem.power = (power.rowwise() / levels.transpose()).rowwise().mean();
  scales_ = ((problem.power + 1e-6F).matrix() * levels.matrix().transpose()).array().sqrt();
  scales_.rowwise() *= arrivals.polarities.transpose();
  problem.spectra.scale(scales_.inverse());

  problem.scales = scales_.col(problem.loudest).abs();
  problem.places = nearness_to(problem.delays, problem.spectra, problem.spacing);

  if (examples.empty()) return problem;
  const Signal spectrum = bands_.magnitudes(training.spectra).rowwise().mean();
  for (const AudioSources& own : examples) {
    const Grid magnitudes = example_magnitudes(own, stft_, channels.shape().rate, bands_, spectrum);
    example_bases_.push_back(factorize(magnitudes, {}, example_nmf()).factors.bases);
    const Grid bases = bands_.spread(example_bases_.back().colwise() / bands_.widths());
    problem.seeds.emplace_back(
        (bases.colwise() / scales_.col(problem.loudest).head(bases.rows())).square());
  }
  return problem;
}

// The examples' sources, each of which their bases fit best; then the others from low to high.
std::vector<Index> ArrayEnsemble::order_of(const Spectrograms& images) {
  Eigen::ArrayXXd fits(std::ssize(example_bases_), sources_);
  Eigen::ArrayXd centres(sources_);
  for (Index n = 0; n < sources_; ++n) {
    const Signal power = images[n].abs2().rowwise().sum() + 1e-30F;
    centres[n] =
        (power * Signal::LinSpaced(power.size(), 1, static_cast<float>(power.size())).log()).sum() /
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
  std::vector<Index> order =
      matching(fits.rows() > 1 ? fits.rowwise() - fits.colwise().mean() : fits);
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

std::vector<Samples> ArrayEnsemble::stems_of(const Samples& block, const Progress& progress) const {
  const Stft stft(stft_, block.rows());
  const Index channels = block.cols();
  MicrophoneSpectra spectra(stft.bins(), stft.frames(), channels);
  parallel_for(channels, [&](Index m) {
    stft.analyse(normalisation_.level.normalised(block.col(m) - normalisation_.offset[m]),
                 [&](Index frame, Stft::Bins bins) { spectra.set_frame(frame, m, bins.data()); });
  });
  spectra.scale(scales_.inverse());
  std::vector<FastMnmf> models;
  for (const ArrayFit& member : members_) {
    progress(std::ssize(models), size());
    models.push_back(fitted_to(spectra, member.model));
  }

  std::vector<Samples> stems(sources_, Samples(block.rows(), channels));
  for (Index n = 0; n < sources_; ++n) {
    Spectrograms sum(channels, Spectrogram::Zero(spectra.rows(), spectra.frames()));
    for (Index k = 0; k < size(); ++k) {
      const Spectrograms images = models[k].images(
          spectra, members_[k].permutations.probabilities.middleCols(n * sources_, sources_),
          members_[k].remixing);
      for (Index m = 0; m < channels; ++m) sum[m] += images[m];
    }
    parallel_for(channels, [&](Index m) {
      const Signal image = stft.synthesise([&](Index frame, Stft::Bins bins) {
        bins = (sum[m].col(frame) * scales_.col(m)).head(stft.bins());
      });
      stems[n].col(m) = normalisation_.level.restored(image / stft.coverage());
    });
  }
  return stems;
}

}  // namespace stemfill
