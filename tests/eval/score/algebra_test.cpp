// The building blocks of scoring, each against a slow and obvious version.

#include "fixtures.h"
#include "score/filtering.h"

namespace stemfill::test {
namespace {

Signals excerpts_of(const Stems& references, const Stems& estimates) {
  Signals signals;
  for (const AudioSource* source : references.sources()) {
    signals.references.emplace_back(AudioSources{source}, Interval{0, source->shape().length});
  }
  for (const AudioSource* source : estimates.sources()) {
    signals.estimates.emplace_back(AudioSources{source}, Interval{0, source->shape().length});
  }
  return signals;
}

double lagged_product(const Samples& a, Index a_channel, const Samples& b, Index b_channel,
                      Index lag) {
  const Index count = a.rows() - lag;
  return (a.col(a_channel).head(count) * b.col(b_channel).tail(count)).sum();
}

TEST_CASE("streamed correlations equal plain sums across blocks and batches") {
  constexpr Index kTaps = 5;
  const Band band(1, 10007, 3);
  const Stems references(band.references);
  const Stems estimates(band.estimates);
  on_every_vector_target([&] {
    const Correlations found = correlate(excerpts_of(references, estimates), kTaps, {});
    for (const Index lag : {Index{0}, kTaps - 1}) {
      for (const auto& [i, j] : {std::pair(0, 2), std::pair(2, 1), std::pair(2, 2)}) {
        const Samples& s = band.references[0];
        CHECK(std::abs(found.references(lag * 3 + i, j) - lagged_product(s, i, s, j, lag)) < 1e-10);
        CHECK(std::abs(found.estimates(lag * 3 + i, j) -
                       lagged_product(s, i, band.estimates[0], j, lag)) < 1e-10);
      }
    }
  });
}

TEST_CASE("the Schur solver satisfies the normal equations, singular ones too") {
  constexpr Index kTaps = 23;
  constexpr Index kChannels = 5;
  Band band(1, 500, kChannels);
  SUBCASE("regular") {}
  SUBCASE("opposite channels") { band.references[0].col(2) = -band.references[0].col(0); }
  SUBCASE("a silent channel") { band.references[0].col(0).setZero(); }
  const Correlations sums =
      correlate(excerpts_of(Stems(band.references), Stems(band.estimates)), kTaps, {});
  Eigen::MatrixXd gram(kTaps * kChannels, kTaps * kChannels);
  for (Index i = 0; i < gram.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Index shift = j / kChannels * kChannels;
      gram(i, j) = gram(j, i) = sums.references(i - shift, j - shift);
    }
  }
  on_every_vector_target([&] {
    const ToeplitzSolution solution =
        solve_toeplitz(sums.references, sums.estimates, Solve::kFilters);
    CHECK((solve_toeplitz(sums.references, sums.estimates, Solve::kEnergies).explained ==
           solution.explained)
              .all());
    const Eigen::ArrayXXd residual =
        gram.lazyProduct(solution.filters.matrix()).array() - sums.estimates;
    CHECK(residual.abs().maxCoeff() < 1e-10);
    CHECK(solution.explained[1] ==
          doctest::Approx((solution.filters * sums.estimates).col(1).sum()).epsilon(1e-10));
  });
}

TEST_CASE("energies from correlations equal those measured by filtering") {
  const Band band(2, 70000, 1);  // longer than one task's piece
  const Stems references(band.references);
  const Stems estimates(band.estimates);
  const Signals signals = excerpts_of(references, estimates);
  const Projection projection(signals, 50, Solve::kEnergies, {});
  const Energies whole = projection.energies({1, 1});
  const auto cut =
      measure_energies(signals, {{1, 1}}, {{0, 70000}}, SpanEdges::kCutFirst, &projection, {});
  check_close(image_ratios(cut[0][0]), image_ratios(whole));
  check_close(source_ratios(cut[0][0]), source_ratios(whole));

  // Continuous windows that cover the filters' tail too add up to the whole.
  auto halves = measure_energies(signals, {{1, 1}}, {{0, 35100}, {35100, 70200}},
                                 SpanEdges::kContinuous, &projection, {});
  check_close(image_ratios(halves[0][0] += halves[1][0]), image_ratios(whole));
}

}  // namespace
}  // namespace stemfill::test
