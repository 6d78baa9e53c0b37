#include "stemfill/factor/matrix/complete_matrix.h"

#include <Eigen/Cholesky>

#include "factor/matrix/blend.h"
#include "factor/matrix/effort.h"
#include "factor/matrix/regression.h"
#include "stemfill/core/parallel.h"
#include "support/support.h"

namespace stemfill {
namespace {

using Eigen::ArrayXXd;

ArrayXXd low_rank_table(Index rows, Index columns, Index rank) {
  return Factors{test::random_grid(rows, rank, 1), test::random_grid(rank, columns, 2)}
      .product()
      .cast<double>();
}

ArrayXXd with_holes(const ArrayXXd& truth) {
  return (test::random_grid(truth.rows(), truth.cols(), 3) < 0.25F).select(NAN, truth);
}

// Rank 2 before it is cut off at zero.
ArrayXXd holed_table_with_zeros(Index rows) {
  return ArrayXXd::NullaryExpr(rows, 10, [](Index row, Index column) -> double {
    if ((7 * row + 3 * column) % 5 == 0) return NAN;
    const Index square = row * row;
    return std::max(0.0, std::sin(2 * square) + std::cos(square) * std::sin(column));
  });
}

double rmse_in_holes(const ArrayXXd& holed, const ArrayXXd& filled, const ArrayXXd& truth) {
  return std::sqrt((holed.isNaN().select(filled - truth, 0)).square().sum() /
                   static_cast<double>(holed.isNaN().count()));
}

MatrixOptions quick_tuning() {
  MatrixOptions options;
  options.model.iterations = 60;
  options.model.restarts = 2;
  return options;
}

}  // namespace

TEST_CASE("a noisy low-rank matrix is filled to near its noise, as foretold") {
  const double noise = 0.2 / std::sqrt(12);
  const ArrayXXd truth =
      low_rank_table(80, 60, 3) + 0.2 * test::random_grid(80, 60, 4).cast<double>();
  const ArrayXXd holed = with_holes(truth);
  const MatrixCompletion result = complete_matrix(holed, {}, quick_tuning());
  const double rmse = rmse_in_holes(holed, result.filled, truth);
  CHECK(rmse < 1.2 * noise);
  CHECK(result.expected_error->rmse / rmse == doctest::Approx(1).epsilon(0.1));
  CHECK((holed.isNaN() || result.filled == holed).all());
  CHECK(result.shares->sum() == doctest::Approx(1));
  CHECK(result.warnings.empty());

  with_threads(1, [&] {
    CHECK((complete_matrix(holed, {}, quick_tuning()).filled == result.filled).all());
  });
}

TEST_CASE("a column's unit and level do not matter") {
  const ArrayXXd truth = low_rank_table(40, 8, 2);
  const ArrayXXd holed = with_holes(truth);
  const ArrayXXd plain = complete_matrix(holed, {}, quick_tuning()).filled;

  Eigen::Array<double, 1, 8> units;
  units << 0x1p-300, 0x1p300, 1024, 1, 0.125, 1, 1, 1;
  const ArrayXXd scaled = complete_matrix(holed.rowwise() * units, {}, quick_tuning()).filled;
  CHECK((scaled.rowwise() / units).isApprox(plain, 1e-12));

  ArrayXXd raised = holed;
  raised.col(3) += 1e9;
  MatrixCompletion result = complete_matrix(raised, {}, quick_tuning());
  CHECK(result.fit.factors.product().col(3).mean() == doctest::Approx(1e9));
  result.filled.col(3) -= 1e9;
  CHECK(rmse_in_holes(holed, result.filled, truth) < 0.05);
}

TEST_CASE("neighbours fill what no low rank can") {
  ArrayXXd truth(150, 12);
  const Grid angles = 6.28F * test::random_grid(truth.rows(), 1, 5);
  for (Index column = 0; column < truth.cols(); ++column) {
    const auto number = static_cast<float>(column);
    truth.col(column) = (1 + (angles * (1 + number / 2) + number).sin()).cast<double>();
  }
  const ArrayXXd holed = with_holes(truth);
  MatrixOptions nmf_alone = quick_tuning();
  nmf_alone.model.method = Method::kEuclidean;
  CHECK(rmse_in_holes(holed, complete_matrix(holed, {}, quick_tuning()).filled, truth) <
        0.6 * rmse_in_holes(holed, complete_matrix(holed, {}, nmf_alone).filled, truth));
}

TEST_CASE("the regression comes near the conditional means of Gaussian rows") {
  const Eigen::MatrixXd mixing = test::noise(8, 8, 1).matrix();
  const Eigen::MatrixXd covariance = mixing.transpose().lazyProduct(mixing) / 100;
  const ArrayXXd truth = 1 + test::noise(2000, 8, 2).matrix().lazyProduct(mixing).array();
  const ArrayXXd holed = with_holes(truth);
  ArrayXXd best = truth;
  for (Index row = 0; row < truth.rows(); ++row) {
    std::vector<Index> seen;
    for (Index column = 0; column < truth.cols(); ++column) {
      if (!std::isnan(holed(row, column))) seen.push_back(column);
    }
    const Eigen::VectorXd offsets = truth(row, seen) - 1;
    const Eigen::VectorXd shares = Eigen::MatrixXd(covariance(seen, seen)).llt().solve(offsets);
    best.row(row) = 1 + covariance(Eigen::indexing::all, seen).lazyProduct(shares).array();
  }
  const double least = rmse_in_holes(holed, best, truth);

  const PartialMatrix tall{holed.isNaN().select(0, holed).cast<float>(),
                           (!holed.isNaN()).cast<float>()};
  const Grid start = tall.mean_estimate();
  const Grid filled = regress_linearly(tall, start);
  CHECK(rmse_in_holes(holed, start.cast<double>(), truth) > 1.5 * least);
  CHECK(rmse_in_holes(holed, filled.cast<double>(), truth) < 1.1 * least);
  CHECK((regress_linearly(tall.transposed(), start.transpose()) == filled.transpose()).all());
}

TEST_CASE("tuning is cut short only where the regression can be relied on") {
  const auto is_full = [](const Grid& values, const Grid& weights) {
    return effort_for({values * weights, weights}, {}).hidden_cells == Effort().hidden_cells;
  };
  const Grid even = test::random_grid(300, 12, 1);
  const Grid chance = test::random_grid(300, 12, 2);
  const Grid most = (chance > 0.2F).cast<float>();
  CHECK(!is_full(even, most));
  CHECK(!is_full(even.transpose(), most.transpose()));
  CHECK(is_full(even, 1 - most));
  CHECK(is_full((chance > 0.98F).select(10 * even, even), most));

  Grid never_together = most;
  never_together.col(0) = 1 - most.col(1);
  CHECK(is_full(even, never_together));
}

TEST_CASE("factors that are asked for are tuned as fully as those of a named method") {
  const ArrayXXd holed = holed_table_with_zeros(200);
  MatrixOptions options;
  options.needs_factors = true;
  const MatrixCompletion blended = complete_matrix(holed, {}, options);
  options.model.method = blended.model->method;
  const MatrixCompletion named = complete_matrix(holed, {}, options);
  CHECK((blended.fit.factors.product() == named.fit.factors.product()).all());
  CHECK(complete_matrix(holed).model->nmf.penalty_weight != named.model->nmf.penalty_weight);
}

TEST_CASE("a fill among zeros is not negative") {
  for (const Index rows : {40, 60, 80}) {
    CHECK(complete_matrix(holed_table_with_zeros(rows)).filled.minCoeff() >= 0);
  }
}

TEST_CASE("the short, skewed columns of a wide table are not filled too low") {
  const Eigen::MatrixXd shared = test::noise(16, 2, 1).matrix() * test::noise(2, 600, 2).matrix();
  const ArrayXXd truth = (30 * shared.array() + 4 * test::noise(16, 600, 3)).exp();
  const ArrayXXd holed = with_holes(truth);
  const ArrayXXd filled = complete_matrix(holed, {}, {}).filled;
  CHECK(holed.isNaN().select(filled, 0).sum() / holed.isNaN().select(truth, 0).sum() > 0.92);
}

TEST_CASE("hidden cells are shaped like the holes") {
  PartialMatrix matrix{test::random_grid(400, 10, 1), Grid::Ones(400, 10)};
  matrix.weights.block(340, 2, 60, 3).setZero();
  matrix.values *= matrix.weights;
  const HoldOut hold_out(matrix, 0, 1500);
  REQUIRE(hold_out.folds().size() > 1);
  for (const HoldOut::Fold& fold : hold_out.folds()) {
    const Grid hidden = matrix.weights - fold.shown.weights;
    CHECK(hidden.sum() == static_cast<float>(fold.hidden.size()));
    CHECK(hidden.sum() == 3 * hidden.col(2).sum());
    CHECK((hidden.col(2) == hidden.col(4)).all());
    CHECK(hidden.col(2).sum() >= 340 / 8);
    CHECK((hidden.col(2).tail(399) != hidden.col(2).head(399)).count() <= 6);
  }
}

TEST_CASE("a thinly observed column that nothing predicts stays near its mean") {
  for (const Index rows : {100, 4000}) {
    ArrayXXd holed = low_rank_table(rows, 5, 2);
    holed.col(4) = NAN;
    holed.col(4).head(7) << 1011, 1017, 1013, 1012, 1016, 1014, 1015;
    const ArrayXXd filled = complete_matrix(holed, {}, quick_tuning()).filled;
    CHECK((filled.col(4).tail(rows - 7) - 1014).abs().maxCoeff() < 1.5);
  }
}

TEST_CASE("a clock is filled to the second, also at its end") {
  ArrayXXd truth = test::random_grid(6, 3, 8).cast<double>();
  truth.col(2) = 1.7e9 + 60 * Eigen::ArrayXd::LinSpaced(6, 0, 5);
  for (const Index row : {1, 5}) {
    ArrayXXd holed = truth;
    holed(row, 2) = NAN;
    CHECK(std::abs(complete_matrix(holed).filled(row, 2) - truth(row, 2)) < 0.5);
  }
}

TEST_CASE("a clock is continued in an empty row and beside a jump, but not around its wrap") {
  ArrayXXd truth = test::random_grid(48, 3, 8).cast<double>();
  for (Index row = 0; row < 48; ++row) {
    truth(row, 1) = 1.7e12 + static_cast<double>(1000 * row + (row < 20 ? 0 : 86400000));
    truth(row, 2) = static_cast<double>(row % 24);
  }
  ArrayXXd holed = truth;
  holed.row(5) = NAN;
  holed(0, 1) = holed(30, 1) = holed(47, 1) = holed(47, 2) = NAN;
  const MatrixCompletion result = complete_matrix(holed, {}, quick_tuning());
  CHECK((result.filled.col(1) == truth.col(1)).all());
  CHECK(result.filled(5, 2) == 5);
  CHECK(result.clock_cells == 5);

  holed = truth;
  holed.col(2).tail(45) = NAN;  // three values may be in step by chance
  CHECK(complete_matrix(holed, {}, quick_tuning()).clock_cells == 0);
}

TEST_CASE("dates that are written as numbers are filled with real dates") {
  ArrayXXd table(8, 2);
  table.col(0) << 20240225, 20240226, 20240227, 20240228, NAN, NAN, 20240302, 20240303;
  table.col(1) << 20240105, 20240228, 20240119, NAN, 20240203, 20240131, 20240111, 20240215;
  const ArrayXXd filled = complete_matrix(table, {}, quick_tuning()).filled;
  CHECK((table.isNaN() || filled == table).all());
  CHECK(filled(4, 0) == 20240229);
  CHECK(filled(5, 0) == 20240301);
  const double day = std::fmod(filled(3, 1), 100);
  CHECK((day == std::round(day) && day >= 1 && day <= 31));
}

TEST_CASE("what holds within the known classes is not carried far into an unknown one") {
  // The last column follows the others, except that the last class lies far out in those alone.
  ArrayXXd truth = 5 + test::random_grid(150, 6, 9).cast<double>();
  truth.colwise() += test::random_grid(150, 1, 10).cast<double>().col(0);
  truth.bottomLeftCorner(50, 5) += 2;
  ArrayXXd holed = truth;
  holed.col(5).tail(50) = NAN;
  const ArrayXXd means = ArrayXXd::Constant(150, 6, truth.col(5).head(100).mean());
  CHECK(rmse_in_holes(holed, complete_matrix(holed, {}, quick_tuning()).filled, truth) <
        1.05 * rmse_in_holes(holed, means, truth));
}

TEST_CASE("whole numbers are offered for the columns that hold only those") {
  ArrayXXd truth = 20 * low_rank_table(30, 4, 2);
  truth.col(1) = truth.col(1).round();
  const ArrayXXd holed = with_holes(truth);
  MatrixOptions options = quick_tuning();
  ArrayXXd expected = complete_matrix(holed, {}, options).filled;
  CHECK((expected.col(1) != expected.col(1).round()).any());
  expected.col(1) = expected.col(1).round();
  options.whole_numbers = true;
  CHECK((complete_matrix(holed, {}, options).filled == expected).all());
}

TEST_CASE("a stray value is kept and harms no other cell") {
  ArrayXXd truth = low_rank_table(40, 10, 2);
  ArrayXXd holed = with_holes(truth);
  holed(7, 2) = 99999;
  const MatrixCompletion result = complete_matrix(holed, {}, quick_tuning());
  CHECK(result.filled(7, 2) == 99999);
  CHECK(rmse_in_holes(holed, result.filled, truth) < 0.05);
  CHECK(test::contains(result.warnings.at(0), "99999"));
}

TEST_CASE("awkward matrices get plausible values") {
  for (const auto& [rows, columns] : {std::pair{1, 9}, {9, 1}, {2, 2}, {3, 3}, {2, 30}, {12, 7}}) {
    for (const double power : {0, 1, 12}) {
      const ArrayXXd spiky = test::random_grid(rows, columns, 6).cast<double>().pow(power);
      ArrayXXd holed = with_holes((spiky < 0.01).select(0, spiky));
      holed(0, 0) = 1;
      holed(rows - 1, columns - 1) = NAN;
      const ArrayXXd filled = complete_matrix(holed, {}, quick_tuning()).filled;
      CAPTURE(holed);
      CHECK((filled >= 0 && filled <= 2).all());
      if (power == 0) CHECK(filled.isApproxToConstant(1, 0.02));
    }
  }
}

TEST_CASE("empty rows and columns get means, and say so") {
  ArrayXXd holed(3, 3);
  holed << 1, NAN, 3, NAN, NAN, NAN, 5, NAN, 11;
  ArrayXXd expected(3, 3);
  expected << 1, 2, 3, 3, 5, 7, 5, 8, 11;
  const MatrixCompletion result = complete_matrix(holed);
  CHECK((result.filled == expected).all());
  CHECK(result.warnings.size() == 2);
  CHECK(result.fit.factors.product().size() == 9);
}

TEST_CASE("a method with a rank is exactly that fit") {
  const ArrayXXd holed = with_holes(low_rank_table(20, 15, 3));
  MatrixOptions options;
  options.model.method = Method::kL1;
  options.model.rank = 4;
  options.model.penalty = 0.1;
  const MatrixCompletion result = complete_matrix(holed, {}, options);
  const Grid direct =
      factorize(holed.cast<float>(), (!holed.isNaN()).cast<float>(), result.model->nmf)
          .factors.product();
  CHECK(result.model->nmf.penalty_weight == 0.1);
  CHECK((result.filled == holed.isNaN().select(direct.cast<double>(), holed)).all());
  CHECK_FALSE(result.expected_error);
}

TEST_CASE("weights and zeros say what is missing or doubtful") {
  const ArrayXXd truth = low_rank_table(30, 10, 2);
  const ArrayXXd holed = with_holes(truth);
  const ArrayXXd zeroed = holed.isNaN().select(0, holed);
  MatrixOptions options = quick_tuning();
  const ArrayXXd expected = complete_matrix(holed, {}, options).filled;
  CHECK((complete_matrix(zeroed, {}, options).filled == zeroed).all());
  CHECK(
      (complete_matrix(zeroed, 8 * (zeroed > 0).cast<double>(), options).filled == expected).all());

  const auto is_spoilt = test::random_grid(30, 10, 7).eval();
  const ArrayXXd spoilt = (is_spoilt < 0.2F).select(holed + 1, holed);
  const ArrayXXd trust = (is_spoilt < 0.2F).select(1e-3, ArrayXXd::Ones(30, 10));
  CHECK(rmse_in_holes(holed, complete_matrix(spoilt, trust, options).filled, truth) <
        0.5 * rmse_in_holes(holed, complete_matrix(spoilt, {}, options).filled, truth));

  options.zeros_are_missing = true;
  CHECK((complete_matrix(zeroed, {}, options).filled == expected).all());
}

TEST_CASE("bad cells are named") {
  ArrayXXd values = ArrayXXd::Ones(3, 4);
  const auto refusal = [&](const ArrayXXd& weights) {
    return test::error_of([&] { complete_matrix(values, weights); });
  };
  CHECK(test::contains(refusal(ArrayXXd::Ones(4, 3)), "weights are 4 x 3"));
  CHECK(test::contains(refusal(-values), "weight in row 1, column 1 is -1"));
  CHECK(test::contains(refusal(0 * values), "no observed value"));
  values(1, 2) = -5;
  CHECK(test::contains(refusal({}), "value in row 2, column 3 is -5"));
}

TEST_CASE("the best shares are those of least squares, within their bounds") {
  ArrayXXd errors(3, 3);
  errors << 1, 0, 3, 0, 2, 3, 0, 0, 1;
  // Independent errors mix in inverse proportion to their energy; the third only adds to both.
  CHECK(best_shares(errors).isApprox(Eigen::Array3d(0.8, 0.2, 0), 1e-9));
}

}  // namespace stemfill
