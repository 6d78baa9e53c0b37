#include "experiment/synthetic.h"
#include "factor/cosine_penalty.h"
#include "plot/figure.h"
#include "stemfill/factor/method.h"

namespace stemfill::experiment::synthetic {
namespace {

constexpr int kPicturedRank = 5;

struct PicturedFit {
  Fit fit;
  Method method;
  double weight;
};
// The weights in the captions of figures 4.3 and 4.4.
constexpr std::array<PicturedFit, 3> kPicturedFits{
    {{kPlain, Method::kKl, 0}, {kCosine, Method::kCosine, 1e5}, {kL1, Method::kL1, 1e4}}};

plot::HeatMap picture_of(const Grid& values, plot::Labels labels) {
  return {std::move(labels), values.cast<double>()};
}

double share_near_zero(const Grid& factor) {
  return (factor < 0.01F * factor.maxCoeff()).cast<double>().mean();
}

}  // namespace

std::vector<Document> penalty_pictures(const Sweep& sweep) {
  const Grid data = random_low_rank(100, 50, kPicturedRank, sweep.seed);
  plot::Figure figure{"What each penalty does to the factors of a 100 x 50 matrix of rank 5", 4};
  Cells cells;
  for (const auto& [fit, method, weight] : kPicturedFits) {
    NmfOptions options = nmf_options_for(method);
    options.rank = kPicturedRank;
    options.penalty_weight = weight;
    options.iterations = sweep.iterations.value_or(options.iterations);
    options.seed = sweep.seed;
    const Factors factors = factorize(data, {}, options).factors;
    const Grid model = factors.product();

    const std::string name =
        kFitNames[fit] + (weight > 0 ? fmt::format(", weight {}", weight) : "");
    figure.panels.emplace_back(picture_of(data, {"Observed", "column", "row"}));
    figure.panels.emplace_back(picture_of(model, {"WH: " + name, "column", "row"}));
    figure.panels.emplace_back(picture_of(factors.bases, {"W: " + name, "component", "row"}));
    figure.panels.emplace_back(
        picture_of(factors.activations, {"H: " + name, "column", "component"}));
    constexpr int kPairs = kPicturedRank * (kPicturedRank - 1) / 2;
    add_cells(cells, fit, weight, (model - data).matrix().norm() / data.matrix().norm(),
              model.mean() / data.mean(), sum_of_cosines(factors.bases, 0) / kPairs,
              share_near_zero(factors.bases), share_near_zero(factors.activations));
  }
  const Columns columns{{"method", kFitNames}, {"penalty"},     {"relative_error"},
                        {"relative_level"},    {"mean_cosine"}, {"w_near_zero"},
                        {"h_near_zero"}};
  return {{"penalties.svg", figure.svg()}, {"penalties.csv", to_csv(columns, cells)}};
}

}  // namespace stemfill::experiment::synthetic
