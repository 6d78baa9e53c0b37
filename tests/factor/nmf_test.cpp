#include "stemfill/factor/nmf.h"

#include "stemfill/core/parallel.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

using Table = Eigen::ArrayXXd;

constexpr std::array kDivergences = {Divergence::kKl, Divergence::kItakuraSaito,
                                     Divergence::kEuclidean, Divergence::kStudentT};
constexpr double kFreedom = 3;

Table times(const Table& a, const Table& b) { return a.matrix().lazyProduct(b.matrix()); }

// The textbook update of w in x ~ w h under the weights m, in double precision.
Table plain_update(Divergence kind, Table x, const Table& m, const Table& w, const Table& h) {
  const Table y = times(w, h);
  const Table ht = h.transpose();
  if (kind == Divergence::kKl) return w * times(m * x / y, ht) / times(m, ht);
  if (kind == Divergence::kEuclidean) return w * times(m * x, ht) / times(m * y, ht);
  if (kind == Divergence::kStudentT) x = (2 + kFreedom) / (2 / y + kFreedom / x);
  return w * (times(m * x / y.square(), ht) / times(m / y, ht)).sqrt();
}

double plain_cost(Divergence kind, const Table& x, const Table& m, const Table& y) {
  const Table r = x / y;
  if (kind == Divergence::kKl) return (m * (x * r.log() - x + y)).sum();
  if (kind == Divergence::kEuclidean) return (m * (x - y).square()).sum() / 2;
  if (kind == Divergence::kItakuraSaito) return (m * (r - r.log() - 1)).sum();
  return (m * ((1 + kFreedom / 2) * ((kFreedom + 2 * r) / (kFreedom + 2)).log() - r.log())).sum();
}

Grid holes(Index rows, Index columns) {
  const Grid draw = random_grid(rows, columns, 9);
  return (draw < 0.3F).select(0, draw);
}

void check_descent(const Grid& data, const Grid& weights, const NmfOptions& options,
                   const Factors& start = {}) {
  NmfOptions step = options;
  step.iterations = 1;
  NmfResult result = factorize(data, weights, step, start);
  const double first = result.history.back().cost;
  for (int iteration = 0; iteration < 40; ++iteration) {
    const double before = result.history.back().cost;
    result = factorize(data, weights, step, result.factors);
    REQUIRE(result.history.back().cost <= before * (1 + 1e-5));
  }
  CHECK(result.history.back().cost < first);
}

TEST_CASE("momentum gets further in half of the iterations") {
  const Grid data = Factors{random_grid(50, 4, 1), random_grid(4, 40, 2)}.product();
  for (const Divergence kind : kDivergences) {
    NmfOptions options;
    options.divergence = kind;
    options.rank = 4;
    options.iterations = 100;
    const double plain = factorize(data, holes(50, 40), options).history.back().cost;
    options.momentum = true;
    options.iterations = 50;
    CHECK(factorize(data, holes(50, 40), options).history.back().cost < plain);
  }
}

TEST_CASE("NMF matches the textbook updates on every vector target") {
  // No size is a multiple of a tile, and the columns span two strips.
  const Grid data = 7 * random_grid(37, 83, 1);
  const Factors start{random_grid(37, 11, 2), random_grid(11, 83, 3)};
  for (const Divergence kind : kDivergences) {
    for (const Grid& weights : {Grid(), holes(37, 83)}) {
      const Table x = data.cast<double>();
      const Table m = weights.size() > 0 ? Table(weights.cast<double>()) : Table::Ones(37, 83);
      Table w = start.bases.cast<double>();
      Table h = start.activations.cast<double>();
      NmfOptions options;
      options.divergence = kind;
      options.rank = 11;
      options.iterations = 3;
      options.degrees_of_freedom = kFreedom;
      for (int iteration = 0; iteration < options.iterations; ++iteration) {
        w = plain_update(kind, x, m, w, h);
        h = plain_update(kind, x.transpose(), m.transpose(), h.transpose(), w.transpose())
                .transpose()
                .eval();
      }
      on_every_vector_target([&] {
        // Six updates, each of sums of up to 83 positive terms rounded at 6e-8.
        constexpr double kTolerance = 6 * 83 * 6e-8;
        const NmfResult result = factorize(data, weights, options, start);
        CHECK((result.factors.bases.cast<double>() / w - 1).abs().maxCoeff() < kTolerance);
        CHECK((result.factors.activations.cast<double>() / h - 1).abs().maxCoeff() < kTolerance);
        CHECK(result.history.back().cost ==
              doctest::Approx(plain_cost(kind, x, m, times(w, h))).epsilon(kTolerance));
      });
    }
  }
}

TEST_CASE("NMF's cost never rises where theory says so") {
  const Grid data = random_grid(30, 40, 4).square();
  NmfOptions options;
  options.rank = 5;
  for (const double weight : {0.0, 3.0}) {
    for (const Divergence kind : kDivergences) {
      options.divergence = kind;
      options.penalty = Penalty::kRidge;
      options.penalty_weight = weight;
      check_descent(data, holes(30, 40), options);
      check_descent(data, {}, options);
    }
  }
  options.divergence = Divergence::kKl;
  options.penalty = Penalty::kCosine;
  for (const double weight : {0.1, 30.0, 1e4}) {
    for (const int fixed : {0, 2}) {
      options.penalty_weight = weight;
      options.fixed_bases = fixed;
      check_descent(data, holes(30, 40), options, {random_grid(30, fixed, 5), {}});
    }
  }
}

TEST_CASE("NMF recovers the missing cells of a low-rank matrix, whatever they hold") {
  const Grid truth = Factors{random_grid(40, 3, 1), random_grid(3, 50, 2)}.product();
  const Grid weights = holes(40, 50);
  NmfOptions options;
  options.rank = 3;
  options.iterations = 6000;
  const Grid data = (weights > 0).select(truth, std::numeric_limits<float>::quiet_NaN());
  CHECK((factorize(data, weights, options).factors.product() - truth).abs().maxCoeff() < 0.02);
}

TEST_CASE("NMF's penalties do what they are for") {
  const Grid data = Factors{random_grid(40, 5, 1), random_grid(5, 30, 2)}.product();
  NmfOptions options;
  options.rank = 5;
  options.penalty = Penalty::kCosine;
  options.penalty_weight = 1e5;
  Eigen::MatrixXf bases = factorize(data, {}, options).factors.bases;
  bases.colwise().normalize();
  CHECK(bases.transpose().lazyProduct(bases).sum() - 5 < 0.05);

  options.penalty = Penalty::kL1;
  options.penalty_weight = 1;
  const Factors sparse = factorize(data, {}, options).factors;
  CHECK((sparse.bases.colwise().sum() - 1).abs().maxCoeff() < 1e-5);
  CHECK(sparse.product().sum() < 0.8 * data.sum());
}

TEST_CASE("NMF keeps fixed bases, stops early, and keeps the best restart") {
  const Grid data = random_grid(25, 35, 6);
  NmfOptions options;
  options.rank = 4;
  options.iterations = 25;
  options.fixed_bases = 3;
  const Factors start{random_grid(25, 3, 7), {}};
  const NmfResult one = factorize(data, {}, options, start);
  CHECK((one.factors.bases.leftCols(3) == start.bases).all());
  REQUIRE(one.history.size() == 3);
  CHECK(one.history[1].iteration == 20);
  CHECK(one.history[2].iteration == 25);

  options.restarts = 8;
  CHECK(factorize(data, {}, options, start).history.back().cost < one.history.back().cost);
  options.iterations = 5000;
  options.tolerance = 1e-3;
  CHECK(factorize(data, {}, options, start).iterations < 500);
}

TEST_CASE("NMF depends on neither the level nor the thread count") {
  const Grid data = random_grid(300, 400, 8);
  NmfOptions options;
  options.iterations = 5;
  options.restarts = 2;
  options.penalty = Penalty::kCosine;
  options.penalty_weight = 10;
  Grid serial;
  Grid quiet;
  with_threads(1, [&] { serial = factorize(data, {}, options).factors.product(); });
  with_threads(5, [&] { quiet = factorize(data * 0x1p-40F, {}, options).factors.product(); });
  CHECK((quiet * 0x1p40F == serial).all());
}

TEST_CASE(
    "the progress of restarts that run side by side is the share of their work that is done") {
  NmfOptions options;
  options.iterations = 50;
  options.restarts = 4;
  std::atomic<int> reports = 0;
  std::atomic<bool> is_ahead = false;
  // Each restart reports every iteration and its end. Each other thread may have one on its way.
  const Progress progress([&](double fraction) {
    if (fraction * 200 > ++reports + 4) is_ahead = true;
  });
  with_threads(4, [&] { factorize(random_grid(200, 200, 1), {}, options, {}, progress); });
  CHECK_FALSE(is_ahead.load());
}

TEST_CASE("NMF takes silence and names what it cannot take") {
  NmfOptions options;
  for (const Divergence kind : kDivergences) {
    options.divergence = kind;
    CHECK((factorize(Grid::Zero(5, 1), {}, options).factors.product() < 1e-6F).all());
  }
  CHECK(contains(error_of([&] { factorize(-Grid::Ones(3, 3), {}, options); }), "negative"));
  CHECK(
      contains(error_of([&] { factorize(Grid::Ones(3, 3), Grid::Ones(3, 2), options); }), "3 x 2"));
  options.rank = 0;
  CHECK(contains(error_of([&] { factorize(Grid::Ones(3, 3), {}, options); }), "`rank` is 0"));
}

}  // namespace
}  // namespace stemfill::test
