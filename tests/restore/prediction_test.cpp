#include "restore/repair/prediction.h"

#include <Eigen/Cholesky>

#include "damage.h"
#include "restore/repair/interpolation.h"
#include "restore/repair/likelihood.h"

namespace stemfill::test {
namespace {

TEST_CASE("Burg's method recovers a known model from segments") {
  const Waveform model{{1, -1.6, 0.9}};
  Waveform samples = noise(40000, 1, 1);
  for (Index n = 2; n < samples.size(); ++n)
    samples[n] -= model[1] * samples[n - 1] + model[2] * samples[n - 2];
  const Interval hole{20000, 20100};
  hole.of(samples) = 1e6;
  on_every_vector_target([&] {
    const Waveform fitted = fit_predictor(samples, outside({hole}, {0, 40000}), 2, hole, 20000);
    CHECK((fitted - model).abs().maxCoeff() < 0.01);
  });
}

TEST_CASE("a predictor continues a sine") {
  const Waveform tone = synthesised(0.2, [](double t) { return sine(443, t); });
  const Waveform predictor = fit_predictor(tone, {{0, 1200}}, 40, {1200, 1200}, 1200);
  CHECK(snr(tone.tail(400), extrapolate(predictor, tone.head(1200), 400)) > 40);
}

TEST_CASE("interpolation solves the least-squares problem") {
  constexpr Index kOrder = 24;
  const Waveform samples = take(0.1).col(0).tail(200);
  const Waveform predictor = fit_predictor(samples, {{0, 200}}, kOrder, {0, 200}, 0);
  Eigen::MatrixXd filter = Eigen::MatrixXd::Zero(200 - kOrder, 200);
  for (Index n = 0; n < filter.rows(); ++n)
    filter.row(n).segment(n, kOrder + 1) = predictor.reverse();

  for (const Intervals& holes : {Intervals{{80, 81}}, Intervals{{60, 130}},
                                 Intervals{{24, 50}, {53, 79}, {90, 95}, {160, 176}}}) {
    std::vector<Index> missing;
    Waveform known = samples;
    for (const Interval& hole : holes) {
      hole.of(known) = 0;
      for (Index n = hole.start; n < hole.end; ++n) missing.push_back(n);
    }
    const Eigen::MatrixXd part = filter(Eigen::indexing::all, missing);
    const Eigen::MatrixXd normal = part.transpose() * part;
    const Eigen::VectorXd expected =
        normal.llt().solve(-part.transpose() * (filter * known.matrix()));
    on_every_vector_target([&] {
      const Waveform found = interpolate(predictor, known, holes).value().samples(missing);
      CHECK(snr(expected.array(), found) > (holes.size() == 1 ? 150 : 40));
    });
  }
}

TEST_CASE("the likelihood test agrees with dense least squares") {
  const Waveform samples = take(0.03).col(0);
  const Waveform predictor = fit_predictor(samples, {{0, 240}}, 6, {0, 240}, 0);
  const std::vector<Index> places{20, 21, 22, 25, 26, 27, 28, 29, 30, 31, 60, 64};
  Eigen::MatrixXd filter = Eigen::MatrixXd::Zero(240, 240);
  for (Index n = 6; n < 240; ++n) filter.row(n).segment(n - 6, 7) = predictor.reverse().transpose();
  const Eigen::VectorXd errors = filter * samples.matrix();
  const Eigen::MatrixXd columns = filter(Eigen::seq(0, 239), places);
  const Eigen::VectorXd excess =
      (columns.transpose() * columns).ldlt().solve(columns.transpose() * errors);
  on_every_vector_target([&] {
    const Autoregression model(predictor);
    const Suspects suspects(model, places);
    const Waveform whitened =
        suspects.whitened(model.gradient(model.errors(samples), {0, 200})(places));
    CHECK(suspects.excess(whitened).matrix().isApprox(excess, 1e-6));
    CHECK(whitened.square().sum() /
              (errors.squaredNorm() - (errors - columns * excess).squaredNorm()) ==
          doctest::Approx(1));
  });
}

}  // namespace
}  // namespace stemfill::test
