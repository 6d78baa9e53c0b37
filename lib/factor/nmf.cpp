#include "stemfill/factor/nmf.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/random.h"
#include "factor/cosine_penalty.h"
#include "factor/nmf_data.h"
#include "factor/nmf_kernel.h"
#include "factor/product.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr int kCostInterval = 10;

// F + α (F − F_last) with Nesterov's α, after Hien, Leplat and Gillis (2024). They extrapolate only
// the entries that rise. Here others may fall by a bounded share, which keeps them positive.
void extrapolate(Grid& factor, Grid& last, int iteration) {
  constexpr float kHighestMomentum = 0.85F;
  constexpr float kLargestFall = 0.3F;
  if (iteration == 0) last = factor;
  const auto done = static_cast<float>(iteration);
  const float alpha = std::min(done / (done + 3), kHighestMomentum);
  last = factor + (alpha * (factor - last)).max(-kLargestFall * factor);
  factor.swap(last);
}

// One descent from one start. Both factors are stored with the rank first, as NmfData has them.
class NmfDescent {
 public:
  NmfDescent(const NmfData& data, const NmfOptions& options, const Factors& start, int restart)
      : data_(data),
        options_(options),
        bases_(options.rank, data.size(NmfData::kRows)),
        activations_(options.rank, data.size(NmfData::kColumns)) {
    initialise(start, Random(options.seed, restart));
  }

  NmfResult run(const Progress& progress) {
    NmfResult result;
    const bool needs_history = options_.keep_history || options_.tolerance > 0;
    for (int& done = result.iterations; done < options_.iterations;) {
      const double freedom = degrees_of_freedom(done);
      if (options_.momentum) extrapolate(bases_, last_bases_, done);
      if (options_.fixed_bases < options_.rank) update_bases(freedom);
      if (options_.momentum) extrapolate(activations_, last_activations_, done);
      update(NmfData::kColumns, freedom);
      if (options_.penalty == Penalty::kL1) normalise_bases();
      progress(++done, options_.iterations);

      const bool is_last = done == options_.iterations;
      if ((needs_history && (is_last || done % kCostInterval == 0)) ||
          (is_last && options_.restarts > 1)) {
        result.history.push_back({done, cost()});
        if (has_converged(result.history)) break;
      }
    }
    result.factors = {bases_.transpose(), activations_ * static_cast<float>(data_.scale())};
    return result;
  }

 private:
  // Random entries are scaled so that the model's mean is about that of the data.
  void initialise(const Factors& start, Random random) {
    const Index rank = options_.rank;
    const auto draw = [&](auto&& row, double mean) {
      for (float& entry : row) entry = static_cast<float>(2 * mean * random.uniform());
    };
    const double share = 1 / static_cast<double>(rank);
    const Index given = start.bases.cols();
    if (given > 0) bases_.topRows(given) = start.bases.transpose();
    for (Index k = given; k < rank; ++k) draw(bases_.row(k), std::sqrt(share));

    const Index timed = start.activations.rows();
    if (timed > 0) {
      activations_.topRows(timed) = start.activations * static_cast<float>(1 / data_.scale());
    }
    for (Index k = timed; k < rank; ++k) {
      draw(activations_.row(k), share / std::max(bases_.row(k).mean(), kFactorFloor));
    }
    if (options_.penalty == Penalty::kL1) normalise_bases();
  }

  [[nodiscard]] double degrees_of_freedom(int iteration) const {
    return annealed(options_.degrees_of_freedom, options_.anneal_from, iteration,
                    options_.iterations);
  }

  [[nodiscard]] float weight_of(Penalty penalty) const {
    return options_.penalty == penalty ? static_cast<float>(options_.penalty_weight) : 0;
  }

  void update(NmfData::Side side, double freedom) {
    const bool is_bases = side == NmfData::kRows;
    Grid& own = is_bases ? bases_ : activations_;
    const Index free = options_.rank - (is_bases ? options_.fixed_bases : 0);
    const NmfRule rule{options_.divergence, is_bases ? 0 : weight_of(Penalty::kL1),
                       weight_of(Penalty::kRidge)};
    data_.gradients(
        side, own, is_bases ? activations_ : bases_, freedom, [&](NmfData::Gradient& gradient) {
          apply_nmf_rule(rule, options_.rank, gradient.numerator.data(),
                         gradient.denominator.data(), gradient.own.data());
          copy_transposed(gradient.own.rightCols(free),
                          own.middleCols(gradient.first, gradient.own.rows()).bottomRows(free));
        });
  }

  void update_bases(double freedom) {
    if (weight_of(Penalty::kCosine) == 0) return update(NmfData::kRows, freedom);
    Grid bases = bases_.transpose();
    Grid numerator(bases.rows(), bases.cols());
    Grid denominator(bases.rows(), bases.cols());
    data_.gradients(NmfData::kRows, bases_, activations_, freedom, [&](NmfData::Gradient& part) {
      numerator.middleRows(part.first, part.own.rows()) = part.numerator;
      denominator.middleRows(part.first, part.own.rows()) = part.denominator;
    });
    update_with_cosines(numerator, denominator, options_.penalty_weight, options_.fixed_bases,
                        bases);
    const Index free = options_.rank - options_.fixed_bases;
    bases_.bottomRows(free) = bases.rightCols(free).transpose().max(kFactorFloor);
  }

  void normalise_bases() {
    Eigen::ArrayXf sums = bases_.rowwise().sum().max(kFactorFloor);
    sums.head(options_.fixed_bases).setOnes();
    bases_.colwise() /= sums;
    activations_.colwise() *= sums;
  }

  [[nodiscard]] double cost() const {
    double penalty = 0;
    if (weight_of(Penalty::kL1) > 0) penalty = activations_.cast<double>().sum();
    if (weight_of(Penalty::kCosine) > 0) {
      penalty = sum_of_cosines(bases_.transpose(), options_.fixed_bases);
    }
    if (weight_of(Penalty::kRidge) > 0) {
      penalty =
          (bases_.cast<double>().square().sum() + activations_.cast<double>().square().sum()) / 2;
    }
    double unit = 1;
    if (options_.divergence == Divergence::kKl) unit = data_.scale();
    if (options_.divergence == Divergence::kEuclidean) unit = data_.scale() * data_.scale();
    return unit * (data_.divergence(bases_, activations_, options_.degrees_of_freedom) +
                   options_.penalty_weight * penalty);
  }

  [[nodiscard]] bool has_converged(const std::vector<CostPoint>& history) const {
    if (options_.tolerance == 0 || history.size() < 2) return false;
    const CostPoint& before = history[history.size() - 2];
    const bool was_annealing = degrees_of_freedom(before.iteration) != options_.degrees_of_freedom;
    return !was_annealing &&
           std::abs(before.cost - history.back().cost) <= options_.tolerance * before.cost;
  }

  const NmfData& data_;
  const NmfOptions& options_;
  Grid bases_;
  Grid activations_;
  Grid last_bases_;  // only with momentum
  Grid last_activations_;
};

void check_start(const Grid& data, const NmfOptions& options, const Factors& start) {
  const auto& [bases, activations] = start;
  if (bases.cols() < options.fixed_bases || bases.cols() > options.rank ||
      activations.rows() > options.rank || (bases.cols() > 0 && bases.rows() != data.rows()) ||
      (activations.rows() > 0 && activations.cols() != data.cols())) {
    throw UsageError(
        "starting factors of {} x {} and {} x {} do not fit a {} x {} matrix at rank {} with {} "
        "fixed bases",
        bases.rows(), bases.cols(), activations.rows(), activations.cols(), data.rows(),
        data.cols(), options.rank, options.fixed_bases);
  }
}

}  // namespace

double annealed(double final, std::optional<double> first, int iteration, int iterations) {
  const double remaining = 1 - 2.0 * iteration / iterations;
  return first && remaining > 0 ? final * std::pow(*first / final, remaining) : final;
}

Grid Factors::product() const { return parallel_product(bases, activations); }

NmfResult factorize(const Grid& data, const Grid& weights, const NmfOptions& options,
                    const Factors& start, const Progress& progress) {
  options.validate();
  check_start(data, options, start);
  const NmfData panels(data, weights, options.divergence, options.fixed_bases < options.rank);

  std::mutex mutex;
  std::optional<std::pair<double, Index>> lowest;  // a cost, and the restart to break ties
  NmfResult best;
  parallel_for(options.restarts, progress, [&](Index restart, const Progress& own) {
    NmfResult result = NmfDescent(panels, options, start, static_cast<int>(restart)).run(own);
    const std::pair cost(result.history.empty() ? 0 : result.history.back().cost, restart);
    const std::scoped_lock lock(mutex);
    if (lowest && *lowest < cost) return;
    lowest = cost;
    best = std::move(result);
  });
  return best;
}

}  // namespace stemfill
