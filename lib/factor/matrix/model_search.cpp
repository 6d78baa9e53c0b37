#include "factor/matrix/model_search.h"

#include <algorithm>
#include <bit>
#include <map>

#include "core/random.h"
#include "factor/matrix/column_units.h"
#include "factor/matrix/hold_out.h"
#include "stemfill/core/interval.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr Index kMostSearchedCells = 1 << 18;
// Rows or columns, counted in full ones. More say little that is new of the shorter side.
constexpr double kMostSearchedLines = 768;
constexpr int kFirstRank = 16;
constexpr int kHighestRank = 64;
// Weights are kWeightRatio to a power, in the unit of weight_unit().
constexpr double kWeightRatio = 2.5;
constexpr int kLowestWeightStep = -12;
constexpr int kHighestWeightStep = 2;
// Twice the rank costs twice the time, so it must lower the error by this share.
constexpr double kPriceOfDoubling = 0.01;
// A candidate falls behind if its error on the first folds is above the least by this share.
constexpr double kRaceMargin = 0.02;
constexpr int kMostSearchSteps = 8;

struct Candidate {
  Method method;
  int rank;
  int weight_step;

  auto operator<=>(const Candidate&) const = default;
};

// The weight at which a penalty starts to rule the fit. In this unit, a weight that suits a sample
// suits the whole matrix.
double weight_unit(Method method, const Grid& weights) {
  const double share = weights.cast<double>().mean();
  if (method == Method::kL1) return share;
  if (method == Method::kCosine) return share * static_cast<double>(weights.size()) / 100;
  // The ridge drops components with smaller singular values, and noise has them up to about this.
  return (std::sqrt(weights.rows()) + std::sqrt(weights.cols())) * std::sqrt(share);
}

// `count` of the numbers below `size`, in order, each as likely as any other.
std::vector<Index> draw_positions(Index size, Index count, Random random) {
  std::vector<Index> drawn;
  for (Index i = 0; i < size; ++i) {
    const auto wanted = static_cast<double>(count - std::ssize(drawn));
    if (random.uniform() * static_cast<double>(size - i) < wanted) drawn.push_back(i);
  }
  return drawn;
}

// The longer side is cut first, since the shorter one bounds the rank that can be seen.
PartialMatrix search_sample(const PartialMatrix& matrix, std::uint64_t seed) {
  const Index side = std::lround(std::sqrt(kMostSearchedCells));
  const double seen = (matrix.weights > 0).cast<double>().mean();
  const Index lines = std::lround(kMostSearchedLines / seen);
  const auto draw = [&](Index size, Index other, int stream) {
    const Index count = std::min(kMostSearchedCells / std::min(other, side), lines);
    return draw_positions(size, count, Random(seed, stream));
  };
  const std::vector<Index> rows = draw(matrix.values.rows(), matrix.values.cols(), 1);
  const std::vector<Index> columns = draw(matrix.values.cols(), matrix.values.rows(), 2);
  return {matrix.values(rows, columns), matrix.weights(rows, columns)};
}

class ModelSearch {
 public:
  ModelSearch(const PartialMatrix& matrix, const ModelRequest& request, const Effort& effort)
      : whole_(matrix),
        request_(request),
        effort_(effort),
        sample_(search_sample(matrix, request.seed)),
        hold_out_(sample_, request.seed, effort.hidden_cells),
        shorter_side_(static_cast<int>(std::min(sample_.values.rows(), sample_.values.cols()))) {}

  MatrixModel run(const Progress& progress) {
    if (hold_out_.folds().empty()) return plain_model(request_);
    // Most searches take three steps; the progress of longer ones creeps toward the end.
    const auto step_progress = [&](int step) {
      return progress.part(1 - std::pow(0.6, step), 1 - std::pow(0.6, step + 1));
    };
    Candidate best = choose_method(step_progress(0));
    for (int step = 1; step <= kMostSearchSteps; ++step) {
      const double before = errors_.at(best);
      best = judge(candidates_around(best), step_progress(step));
      if (errors_.at(best) >= (1 - effort_.worthwhile_gain) * before) break;
    }
    return model_of(best, whole_.weights);
  }

 private:
  // KL lies between the other two divergences, so Itakura-Saito is tried only where KL wins.
  Candidate choose_method(const Progress& progress) {
    if (request_.method) return judge(first_candidates({*request_.method}), progress);
    const Candidate best =
        judge(first_candidates({Method::kEuclidean, Method::kKl}), progress.part(0, 0.7));
    const bool has_zeros = (whole_.values == 0 && whole_.weights > 0).any();
    if (!effort_.is_thorough || best.method != Method::kKl || has_zeros) return best;
    return judge(first_candidates({Method::kIs}), progress.part(0.7, 1));
  }

  [[nodiscard]] std::vector<Candidate> first_candidates(const std::vector<Method>& methods) const {
    const auto half_side = static_cast<int>(std::bit_floor(std::max(shorter_side_ / 2U, 1U)));
    const int rank = request_.rank.value_or(std::min(kFirstRank, half_side));
    std::vector<Candidate> candidates;
    for (const Method method : methods) {
      for (const int step : effort_.first_weight_steps) {
        candidates.push_back({method, rank, request_.penalty ? 0 : step});
      }
    }
    return candidates;
  }

  [[nodiscard]] std::vector<Candidate> candidates_around(const Candidate& centre) const {
    const auto [method, rank, step] = centre;
    std::vector<Candidate> candidates;
    if (!request_.rank) {
      if (rank > 1) candidates.push_back({method, rank / 2, step});
      if (rank < std::min(shorter_side_, kHighestRank))
        candidates.push_back({method, 2 * rank, step});
    }
    if (!request_.penalty && effort_.is_thorough) {
      if (step > kLowestWeightStep) candidates.push_back({method, rank, step - 1});
      if (step < kHighestWeightStep) candidates.push_back({method, rank, step + 1});
    }
    return candidates;
  }

  [[nodiscard]] MatrixModel model_of(const Candidate& candidate, const Grid& weights) const {
    ModelRequest request = request_;
    request.method = candidate.method;
    request.rank = std::nullopt;  // keeps the defaults of a tuned fit
    MatrixModel model = plain_model(request);
    model.nmf.rank = candidate.rank;
    model.nmf.restarts = request.restarts.value_or(effort_.averaged_fits);
    const double unit = weight_unit(candidate.method, weights);
    model.nmf.penalty_weight =
        request.penalty ? *request.penalty * (unit / weight_unit(candidate.method, whole_.weights))
                        : unit * std::pow(kWeightRatio, candidate.weight_step);
    return model;
  }

  // The squared error of each candidate on these folds, with the price of its rank.
  [[nodiscard]] Eigen::ArrayXd errors_on(Interval folds, const std::vector<Candidate>& candidates,
                                         const Progress& progress) const {
    Eigen::ArrayXXd errors(folds.size(), candidates.size());
    parallel_for(errors.size(), progress, [&](Index job, const Progress& step) {
      const HoldOut::Fold& fold = hold_out_.folds()[folds.start + job % folds.size()];
      const Candidate& candidate = candidates[job / folds.size()];
      NmfOptions options = model_of(candidate, fold.shown.weights).nmf;
      options.restarts = 1;
      options.keep_history = false;
      if (!request_.tolerance) options.tolerance *= effort_.tolerance_factor;
      const NmfResult fit = factorize_fold(fold.shown, options, step);
      errors(job) = hold_out_.errors(fold, fit.factors.product()).square().sum() *
                    (1 + kPriceOfDoubling * std::log2(candidate.rank));
    });
    return errors.isNaN().select(HUGE_VAL, errors).colwise().sum().transpose();
  }

  // Fits those of `candidates` that are new, and returns the best of all so far. One that falls
  // behind on the first half of the folds is not fitted to the rest.
  Candidate judge(std::vector<Candidate> candidates, const Progress& progress) {
    std::erase_if(candidates,
                  [&](const Candidate& one) { return !errors_.emplace(one, HUGE_VAL).second; });
    const Index folds = std::min(effort_.most_folds, std::ssize(hold_out_.folds()));
    const Index half = ceil_div(folds, 2);
    const double share = half == folds ? 1 : 0.7;
    const Eigen::ArrayXd first = errors_on({0, half}, candidates, progress.part(0, share));
    for (const double error : first) least_first_error_ = std::min(least_first_error_, error);

    std::vector<Candidate> contenders;
    for (Index n = 0; n < first.size(); ++n) {
      if (first[n] > (1 + kRaceMargin) * least_first_error_) continue;
      errors_[contenders.emplace_back(candidates[n])] = first[n];
    }
    const Eigen::ArrayXd second = errors_on({half, folds}, contenders, progress.part(share, 1));
    for (Index n = 0; n < second.size(); ++n) errors_[contenders[n]] += second[n];
    const auto by_error = [](const auto& entry) { return entry.second; };
    return std::ranges::min_element(errors_, {}, by_error)->first;
  }

  const PartialMatrix& whole_;
  const ModelRequest& request_;
  const Effort& effort_;
  PartialMatrix sample_;
  HoldOut hold_out_;
  int shorter_side_;
  std::map<Candidate, double> errors_;   // infinite for one that fell behind
  double least_first_error_ = HUGE_VAL;  // of any candidate, on the first half of the folds
};

}  // namespace

MatrixModel plain_model(const ModelRequest& request) {
  require_use_for_nu(request.degrees_of_freedom, request.method);
  MatrixModel model;
  model.method = request.method.value_or(model.method);
  NmfOptions& nmf = model.nmf = nmf_options_for(model.method);
  const bool is_exact = request.is_exact();
  nmf.rank = request.rank.value_or(1);
  nmf.penalty_weight = request.penalty.value_or(0);
  nmf.iterations =
      request.iterations.value_or(is_exact ? kExactMatrixIterations : kTunedMatrixIterations);
  nmf.momentum = !is_exact && nmf.penalty == Penalty::kRidge;
  // Plain updates can be slow for a long time before they are done.
  const double tuned_tolerance = nmf.momentum ? kTunedMatrixTolerance : 0;
  nmf.tolerance = request.tolerance.value_or(is_exact ? kExactMatrixTolerance : tuned_tolerance);
  nmf.restarts = request.restarts.value_or(is_exact ? 1 : kAveragedMatrixFits);
  nmf.degrees_of_freedom = request.degrees_of_freedom.value_or(nmf.degrees_of_freedom);
  nmf.seed = request.seed;
  nmf.validate();
  return model;
}

MatrixModel choose_model(const PartialMatrix& matrix, const ModelRequest& request,
                         const Effort& effort, const Progress& progress) {
  return ModelSearch(matrix, request, effort).run(progress);
}

}  // namespace stemfill
