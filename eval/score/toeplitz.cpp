#include "score/toeplitz.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <optional>
#include <vector>

#include "score/toeplitz_kernel.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// Relative to each channel's energy. The noise of 16-bit audio lies 10⁴ times higher or more, so
// the first ridge changes no score that the data determine.
constexpr std::array kRidges = {1e-14, 1e-13, 1e-12, 1e-10, 1e-8};

// Rotated numbers per task: below this, a step is over before another thread could help.
constexpr Index kSchurTaskSize = 1 << 17;

/// The Schur algorithm on the matrix [G; I] (Kailath and Sayed 1995).
///
/// G minus its copy shifted by one block is U Uᵀ − V Vᵀ, where U and V have one column per channel.
/// Once rotations have cleared V's pivot rows, U holds the next block column of G's Cholesky
/// factor C, and below it that of C⁻ᵀ. Both substitutions use it at once, so neither is stored.
/// Each step retires a block of rows of C and opens one of C⁻ᵀ: the active rows slide down V and
/// the targets, while U, which is shifted by a block per step, stays in place. The rows of C⁻ᵀ
/// serve only the filters.
class SchurRecursion {
 public:
  SchurRecursion(const Eigen::ArrayXXd& gram, const Eigen::ArrayXXd& targets, Solve wanted)
      : needs_filters_(wanted == Solve::kFilters),
        size_(gram.rows()),
        channels_(gram.cols()),
        positive_(Eigen::ArrayXXd::Zero(padded(size_ + channels_), channels_)),
        negative_(Eigen::ArrayXXd::Zero(padded(2 * size_), channels_)),
        targets_(Eigen::ArrayXXd::Zero(padded(2 * size_), targets.cols())),
        rotations_(channels_ * channels_),
        scales_(channels_, 2),
        multipliers_(targets.cols(), channels_),
        explained_(Eigen::ArrayXd::Zero(targets.cols())) {
    positive_.topRows(size_) = gram;
    targets_.topRows(size_) = targets;
  }

  /// Nothing if G plus the ridge is not positive definite in floating point.
  std::optional<ToeplitzSolution> solve(double ridge, const Progress& progress) {
    if (!start(ridge)) return {};
    for (Index pivot = 0; pivot < size_; pivot += channels_) {
      progress(pivot, size_);
      if (!eliminate_pivot_rows(pivot)) return {};
      update_other_rows(pivot);
      positive_.middleRows(size_ - pivot - channels_, channels_).setZero();  // shifted out of C
    }
    return ToeplitzSolution{-targets_.middleRows(size_, needs_filters_ ? size_ : 0), explained_};
  }

 private:
  // The odd cache line keeps the columns from competing for the same cache sets.
  static Index padded(Index rows) { return round_up(rows, kSchurRowGroup) + kSchurRowGroup + 8; }

  bool start(double ridge) {
    auto generator = positive_.topRows(size_ + channels_).matrix();
    generator.diagonal().array() += ridge;
    const Eigen::LLT<Eigen::MatrixXd> first_block(generator.topRows(channels_));
    if (first_block.info() != Eigen::Success) return false;
    generator.bottomRows(channels_).setIdentity();
    first_block.matrixU().solveInPlace<Eigen::OnTheRight>(generator);
    generator.topRows(channels_) = first_block.matrixL();
    negative_.middleRows(channels_, size_) = generator.bottomRows(size_);
    return true;
  }

  // The "mixed" form, which updates v from the new u, is the stable one (Bojanczyk, Brent, de Hoog
  // and Sweet 1995).
  bool eliminate_pivot_rows(Index pivot) {
    scales_.setOnes();
    for (Index i = 0; i < channels_; ++i) {
      const Index rows = channels_ - i;  // those above are zero already
      auto u = positive_.col(i).segment(i, rows);
      for (Index j = 0; j < channels_; ++j) {
        auto v = negative_.col(j).segment(pivot + i, rows);
        const double reflection = v[0] / u[0];
        if (!(std::abs(reflection) < 1)) return false;
        const double shrink = std::sqrt((1 - reflection) * (1 + reflection));
        const double ratio = scales_(i, 0) / scales_(j, 1);
        rotations_[i * channels_ + j] = {reflection / ratio,
                                         reflection * ratio / (shrink * shrink)};
        scales_(i, 0) /= shrink;
        scales_(j, 1) *= shrink;
        u = (u - reflection * v) / shrink;
        v = shrink * v - reflection * u;
      }
      auto targets = targets_.middleRows(pivot + i, rows);
      multipliers_.col(i) = targets.row(0).transpose() / u[0];
      targets -= u.matrix().lazyProduct(multipliers_.col(i).matrix().transpose()).array();
    }
    explained_ += multipliers_.square().rowwise().sum();
    return true;
  }

  void update_other_rows(Index pivot) {
    const auto columns = [](Eigen::ArrayXXd& array, Index first_row) {
      return Columns{array.data() + first_row, array.cols(), array.rows()};
    };
    const SchurStep step{columns(positive_, channels_),
                         columns(negative_, pivot + channels_),
                         columns(targets_, pivot + channels_),
                         rotations_.data(),
                         &scales_(0, 0),
                         &scales_(0, 1),
                         multipliers_.data()};
    const Index grain = round_up(ceil_div(kSchurTaskSize, channels_ * channels_), kSchurRowGroup);
    const Index rows = needs_filters_ ? size_ : size_ - pivot - channels_;
    parallel_chunks(rows, grain, [&](Index first, Index count) {
      apply_schur_step(step, first, first + count);
    });
  }

  bool needs_filters_;
  Index size_;
  Index channels_;
  Eigen::ArrayXXd positive_;
  Eigen::ArrayXXd negative_;
  Eigen::ArrayXXd targets_;
  std::vector<HyperbolicRotation> rotations_;
  Eigen::ArrayXXd scales_;  // of the columns of U, then of V
  Eigen::ArrayXXd multipliers_;
  Eigen::ArrayXd explained_;
};

ToeplitzSolution solve_with_least_ridge(const Eigen::ArrayXXd& gram, const Eigen::ArrayXXd& targets,
                                        Solve wanted, const Progress& progress) {
  for (const double ridge : kRidges) {
    if (auto solution = SchurRecursion(gram, targets, wanted).solve(ridge, progress))
      return *solution;
  }
  throw Error("the references' correlations overflow; scale the audio to about ±1");
}

}  // namespace

ToeplitzSolution solve_toeplitz(const Eigen::ArrayXXd& gram, const Eigen::ArrayXXd& targets,
                                Solve wanted, const Progress& progress) {
  const Index channels = gram.cols();
  const Eigen::ArrayXd energies = gram.matrix().diagonal();
  const Eigen::ArrayXd scales = (energies > 0).select(energies.rsqrt(), 0);
  const Eigen::ArrayXd row_scales = scales.replicate(gram.rows() / channels, 1);

  // The channel that is most like each target is taken out first, and only the rest is solved for.
  // So the ridge cannot touch a perfect estimate, and a nearly perfect one keeps its digits.
  Eigen::ArrayXXd rest = targets;
  Eigen::ArrayXXd gains = Eigen::ArrayXXd::Zero(channels, targets.cols());
  for (Index target = 0; target < targets.cols(); ++target) {
    Index nearest = 0;
    if (!((targets.col(target).head(channels) * scales).abs().maxCoeff(&nearest) > 0)) continue;
    gains(nearest, target) = targets(nearest, target) / energies[nearest];
    rest.col(target) -= gains(nearest, target) * gram.col(nearest);
  }

  ToeplitzSolution solution =
      solve_with_least_ridge((gram.colwise() * row_scales).rowwise() * scales.transpose(),
                             rest.colwise() * row_scales, wanted, progress);
  solution.explained += (gains * targets.topRows(channels)).colwise().sum().transpose();
  if (wanted == Solve::kEnergies) return solution;
  solution.filters.colwise() *= row_scales;
  solution.filters.topRows(channels) += gains;
  return solution;
}

}  // namespace stemfill
