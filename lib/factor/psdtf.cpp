#include "stemfill/factor/psdtf.h"

#include <algorithm>
#include <cmath>

#include "core/indices.h"
#include "factor/product.h"
#include "factor/psdtf_pass.h"
#include "factor/riccati.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {
namespace {

// Added to a basis's diagonal after each update, as a share of the diagonal's mean. Without it, a
// basis shrinks onto the frames that it has seen.
constexpr double kLoading = 1e-4;
// Added to each diagonal entry as a share of itself, for each coordinate of the block. It bounds
// the condition number at what single precision can invert.
constexpr double kConditioning = 1e-6;
// Keeps a sum of inverses, each rounded to single precision, positive definite.
constexpr double kRoundingAllowance = 1e-5;
// Frames below this share of the mean energy would only teach the bases to vanish.
constexpr float kSilentShare = 1e-9F;

std::vector<Index> audible_frames(const Psdtf::Blocks& data) {
  Eigen::ArrayXf energy = Eigen::ArrayXf::Zero(data.front().cols());
  for (const Grid& block : data) energy += block.square().colwise().sum().transpose();
  return indices_where(energy > kSilentShare * energy.mean());
}

}  // namespace

// Each frame's activations are scaled to sum to 1, which keeps every level within single precision.
struct Psdtf::Evaluation {
  Grid shares;
  std::vector<PsdtfPass> passes;
  /// Each frame's weight (pi in the papers), over the scale of its activations.
  Eigen::Array<float, 1, Eigen::Dynamic> weights;
  double cost = 0;
};

void PsdtfOptions::validate() const {
  NmfOptions limits;
  limits.iterations = iterations;
  limits.tolerance = tolerance;
  limits.degrees_of_freedom = degrees_of_freedom.value_or(1);
  limits.anneal_from = anneal_from;
  limits.validate();
}

Psdtf::Psdtf(Bases start, const PsdtfOptions& options)
    : options_(options), rank_(std::ssize(start.front())), bases_(std::move(start)) {
  options.validate();
  load_diagonals();
}

void Psdtf::load_diagonals() {
  constexpr double kLeastVariance = 1e-20;
  for (Index k = 0; k < rank_; ++k) {
    double trace = 0;
    double coordinates = 0;
    for (const auto& block : bases_) {
      trace += block[k].trace();
      coordinates += static_cast<double>(block[k].rows());
    }
    const auto floor = static_cast<float>(kLoading * trace / coordinates + kLeastVariance);
    for (auto& block : bases_) {
      const auto gain =
          static_cast<float>(1 + kConditioning * static_cast<double>(block[k].rows()));
      block[k].diagonal() = gain * block[k].diagonal().array() + floor;
    }
  }
}

// Frame x_n, of d values, has covariance Y_n = sum_k h_nk W_k. With q_n = x_n^T Y_n^-1 x_n, its
// cost is (log det Y_n + q_n) / 2 and its weight pi_n is 1. Under Student's t, q_n in the cost
// becomes (nu + d) log(1 + q_n / nu), and pi_n = (nu + d) / (nu + q_n) (Yoshii, Itoyama and Goto,
// 2016).
Psdtf::Evaluation Psdtf::evaluate(const Blocks& data, const Grid& activations, int iteration,
                                  bool for_update, const Progress& progress) const {
  const Index blocks = std::ssize(data);
  Evaluation state;
  state.shares = activations.rowwise() / activations.colwise().sum();
  state.passes.resize(blocks);
  const PsdtfUpdate update = !for_update                 ? PsdtfUpdate::kNothing
                             : options_.free_activations ? PsdtfUpdate::kBoth
                                                         : PsdtfUpdate::kBases;
  parallel_for(blocks, progress, [&](Index block, const Progress& own) {
    state.passes[block] = run_psdtf_pass(bases_[block], data[block], state.shares, update, own);
  });

  const Eigen::ArrayXd scale = activations.colwise().sum().transpose().cast<double>();
  Eigen::ArrayXd distance = Eigen::ArrayXd::Zero(scale.size());
  double size = 0;
  for (Index block = 0; block < blocks; ++block) {
    const PsdtfPass& pass = state.passes[block];
    distance += (data[block] * pass.solutions).colwise().sum().transpose().cast<double>();
    state.cost += pass.log_determinants.mean();
    size += static_cast<double>(data[block].rows());
  }
  distance = distance.max(0) / scale;
  Eigen::ArrayXd weights = scale.inverse();
  if (options_.degrees_of_freedom) {
    const double freedom = annealed(*options_.degrees_of_freedom, options_.anneal_from, iteration,
                                    options_.iterations);
    weights *= (freedom + size) / (freedom + distance);
    distance = (freedom + size) * (distance / freedom).log1p();
  }
  state.weights = weights.transpose().cast<float>();
  state.cost = ((state.cost + distance.mean()) / size + scale.log().mean()) / 2;
  return state;
}

// h_nk <- h_nk sqrt(pi_n z_n^T W_k z_n / tr(W_k Y_n^-1)), with z_n = Y_n^-1 x_n.
Grid Psdtf::activation_steps(const Evaluation& state) const {
  constexpr float kTiny = 1e-6F;
  Grid steps(rank_, state.shares.cols());
  parallel_for(rank_, [&](Index k) {
    Grid above = Grid::Zero(1, steps.cols());
    Grid below = above;
    for (Index block = 0; block < std::ssize(bases_); ++block) {
      const PsdtfPass& pass = state.passes[block];
      above +=
          (pass.solutions * product_of(bases_[block][k], pass.solutions).array()).colwise().sum();
      below += pass.traces.row(k);
    }
    steps.row(k) = (state.weights * above / below.max(kTiny)).max(kTiny).sqrt();
  });
  return steps;
}

// W_k <- the W with W A W = W_k B W_k, where A = sum_n h_nk Y_n^-1, B = sum_n pi_n h_nk z_n z_n^T.
void Psdtf::update_bases(Evaluation& state, const Progress& progress) {
  parallel_for(std::ssize(bases_) * rank_, progress, [&](Index task, const Progress&) {
    const Index k = task % rank_;
    PsdtfPass& pass = state.passes[task / rank_];
    Eigen::MatrixXf& basis = bases_[task / rank_][k];
    const Eigen::Array<float, 1, Eigen::Dynamic> gains =
        (state.shares.row(k) * state.weights).sqrt();
    Eigen::MatrixXd& inverses = pass.inverse_sums[k];
    inverses.diagonal() *= 1 + kRoundingAllowance;
    const Grid scaled = pass.solutions.rowwise() * gains;
    const auto updated = solve_riccati(std::move(inverses), basis.cast<double>(),
                                       gram_of(scaled.transpose()).cast<double>());
    if (updated) basis = updated->cast<float>();
  });
  load_diagonals();
}

std::vector<double> Psdtf::fit(const Blocks& data, const Grid& activations,
                               const Progress& progress) {
  const std::vector<Index> frames = audible_frames(data);
  Blocks audible;
  for (const Grid& block : data) audible.emplace_back(block(Eigen::indexing::all, frames));
  Grid gains = activations(Eigen::indexing::all, frames);

  std::vector<double> costs;
  for (int iteration = 0; iteration < options_.iterations && !frames.empty(); ++iteration) {
    const Progress step = progress.step(iteration, options_.iterations);
    Evaluation state = evaluate(audible, gains, iteration, true, step.part(0, 0.9));
    const bool is_annealing = options_.anneal_from && 2 * (iteration - 1) < options_.iterations;
    if (options_.tolerance > 0 && !costs.empty() && !is_annealing &&
        costs.back() - state.cost < options_.tolerance) {
      break;
    }
    costs.push_back(state.cost);
    // Both updates have exponent 1/2, so one set of inverses serves them both.
    if (options_.free_activations) gains *= activation_steps(state);
    update_bases(state, step.part(0.9, 1));
  }
  return costs;
}

// The posterior mean of component k in frame n is h_nk W_k Y_n^-1 x_n.
std::vector<Psdtf::Blocks> Psdtf::split(const Blocks& data, Grid activations,
                                        const std::vector<Index>& owners, Index sources,
                                        const Progress& progress) const {
  constexpr float kLeastActivation = 1e-15F;
  const int refits = options_.free_activations ? options_.iterations : 0;
  for (int refit = 0; refit < refits; ++refit) {
    activations *= activation_steps(
        evaluate(data, activations, refit, true, progress.step(refit, refits + 1)));
    activations = activations.max(kLeastActivation);
  }
  const Evaluation state =
      evaluate(data, activations, refits, false, progress.step(refits, refits + 1));

  std::vector<Blocks> parts(sources, Blocks(data.size()));
  parallel_for(std::ssize(data), [&](Index block) {
    Grid left = data[block];  // what rounding leaves unexplained
    for (Blocks& part : parts) part[block].setZero(left.rows(), left.cols());
    for (Index k = 0; k < rank_; ++k) {
      const Grid image =
          product_of(bases_[block][k], state.passes[block].solutions).array().rowwise() *
          state.shares.row(k);
      parts[owners[k]][block] += image;
      left -= image;
    }
    for (Index k = 0; k < rank_; ++k)
      parts[owners[k]][block] += left.rowwise() * state.shares.row(k);
  });
  return parts;
}

double Psdtf::bytes_needed(Index side, Index blocks, Index rank) {
  // In bytes for each entry of a matrix. A basis and its sum of inverses stay; a pass adds tiled
  // copies, one for each run; an update adds its work space.
  constexpr Index kKept = sizeof(float) + sizeof(double);
  constexpr Index kInPass = (kMaxPsdtfRuns + 1) * sizeof(float) / 2;
  constexpr Index kInUpdate = 7 * sizeof(double);
  const Index threads = thread_count();
  const Index working = std::max(std::min(blocks, threads) * rank * kInPass,
                                 std::min(blocks * rank, threads) * kInUpdate);
  return static_cast<double>(side * side) * static_cast<double>(blocks * rank * kKept + working);
}

}  // namespace stemfill
