#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiment/synthetic.h"
#include "plot/figure.h"

namespace stemfill::experiment::synthetic {
namespace {

constexpr std::size_t kPanelsInRow = 3;

// The setting that a search against the truth would find, and its mean error over the trials.
struct Best {
  double rank = NAN;
  double penalty = NAN;
  double error = HUGE_VAL;
};

Best best_of(const Rows& rows, Fit fit, Field error) {
  const Rows fits = rows.where(kFit, fit);
  if (fit == kDefault) return {.error = fits.mean(error)};
  Best best;
  for (const auto& [rank, of_rank] : fits.by(kRank)) {
    for (const auto& [penalty, trials] : of_rank.by(kPenalty)) {
      if (trials.mean(error) < best.error) best = {rank, penalty, trials.mean(error)};
    }
  }
  return best;
}

// Missing rate x rank. The thesis plots differences, but plain KL's errors span many decades.
Eigen::ArrayXXd error_in_db(const Rows& rows, plot::HeatMap& map) {
  map.x.clear();
  map.y.clear();
  std::vector<double> errors;
  for (const auto& [missing_rate, of_rate] : rows.by(kMissing)) {
    map.y.push_back(missing_rate);
    for (const auto& [rank, trials] : of_rate.by(kRank)) {
      if (map.y.size() == 1) map.x.push_back(rank);
      errors.push_back(10 * std::log10(trials.mean(kErrorToTruth)));
    }
  }
  return Eigen::ArrayXXd::Map(errors.data(), std::ssize(map.x), std::ssize(map.y)).transpose();
}

// As in the thesis, one weight serves a whole map: the one whose gains add up to the most.
plot::HeatMap against_plain(const Rows& rows, Fit fit, std::string_view title) {
  plot::HeatMap map{.labels = {"", "rank", "missing rate"}, .values = {}, .is_signed = true};
  const Eigen::ArrayXXd plain = error_in_db(rows.where(kFit, kPlain), map);
  double lowest = HUGE_VAL;
  for (const auto& [penalty, fits] : rows.where(kFit, fit).by(kPenalty)) {
    const Eigen::ArrayXXd change = error_in_db(fits, map) - plain;
    const double total = (change < 0).select(change, 0).sum();
    if (total >= lowest) continue;
    lowest = total;
    map.values = change;
    map.labels.title = fmt::format("{}, weight {:.3g}", title, penalty);
  }
  return map;
}

plot::LineChart default_beside_search(const Rows& rows, Field error, std::string title) {
  plot::LineChart chart{.labels = {std::move(title), "missing rate", "KL error in the holes"},
                        .y_scale = plot::Scale::kLog};
  const std::map<double, Rows> rates = rows.by(kMissing);
  for (const Fit fit : {kPlain, kCosine, kL1, kDefault}) {
    plot::Series series{fit == kDefault ? "self-tuned default" : "best " + kFitNames[fit]};
    for (const auto& [missing_rate, of_rate] : rates)
      series.add(missing_rate, best_of(of_rate, fit, error).error);
    chart.series.push_back(std::move(series));
  }
  return chart;
}

// Figure 5.9, at the rank nearest to the true one.
plot::LineChart error_against_snr(const Rows& rows, const std::string& noise) {
  const std::map<double, Rows> ranks = rows.where(kFit, kPlain).by(kRank);
  const auto distance = [](const auto& entry) { return std::abs(entry.first - kTrueRank); };
  const auto& [rank, fits] = *std::ranges::min_element(ranks, {}, distance);
  plot::LineChart chart{.labels = {fmt::format("{} noise, rank {}", noise, rank), "SNR (dB)",
                                   "KL error in the holes"},
                        .y_scale = plot::Scale::kLog};
  constexpr Index kMostLines = 5;
  const std::map<double, Rows> rates = fits.by(kMissing);
  for (Index left = std::ssize(rates); const auto& [missing_rate, of_rate] : rates) {
    if (--left % ceil_div(std::ssize(rates), kMostLines) != 0) continue;
    plot::Series series{fmt::format("{:.0f}% missing", 100 * missing_rate)};
    for (const auto& [snr, trials] : of_rate.by(kSnr)) series.add(snr, trials.mean(kErrorToTruth));
    if (series.x.front() > 0) chart.x_scale = plot::Scale::kLog;
    chart.series.push_back(std::move(series));
  }
  return chart;
}

// Adds the best of each method to the summary, and returns their errors' geometric means.
std::string summarise(const Rows& rows, double noise, double snr, Cells& summary) {
  std::string line =
      fmt::format("{:<9}{:>7.3g}", kNoiseNames[static_cast<std::size_t>(noise)], snr);
  const std::map<double, Rows> rates = rows.by(kMissing);
  for (const Field error : {kErrorToTruth, kErrorToHidden}) {
    line += "  ";
    for (const Fit fit : {kPlain, kCosine, kL1, kDefault}) {
      double logs = 0;
      double count = 0;
      for (const auto& [missing_rate, of_rate] : rates) {
        const Best best = best_of(of_rate, fit, error);
        add_cells(summary, noise, snr, missing_rate, error - kErrorToTruth, fit, best.rank,
                  best.penalty, best.error);
        if (missing_rate == 0) continue;
        logs += std::log(best.error);
        ++count;
      }
      line += fmt::format("{:>9.4g}", count > 0 ? std::exp(logs / count) : 0);
    }
  }
  return line + "\n";
}

}  // namespace

Findings findings_of(const Rows& rows) {
  plot::Figure cosine{"Cosine penalty: KL error against plain KL-NMF, in dB (red is better)",
                      kPanelsInRow};
  plot::Figure l1{"L1 penalty: KL error against plain KL-NMF, in dB (red is better)", kPanelsInRow};
  plot::Figure to_truth{"Error to the clean matrix: our default beside the best rank and weight",
                        kPanelsInRow};
  plot::Figure to_hidden{
      "Error to the hidden, noisy values: our default beside the best rank and weight",
      kPanelsInRow};
  plot::Figure by_snr{"Plain KL-NMF against the noise level", 2};
  Cells summary;
  std::string headline = fmt::format(
      "KL error in the holes at the best rank and weight (geometric mean over missing rates)\n"
      "{0:16}  {1:^36}  {2:^36}\n{3:<9}{4:>7}{5}{5}\n",
      "", "to the clean matrix", "to the hidden values", "noise", "SNR",
      "         kl   cosine       l1  default");

  for (const auto& [noise, of_noise] : rows.by(kNoise)) {
    const std::string& name = kNoiseNames[static_cast<std::size_t>(noise)];
    by_snr.panels.emplace_back(error_against_snr(of_noise, name));
    for (const auto& [snr, fits] : of_noise.by(kSnr)) {
      const std::string title = fmt::format("{}, {:.4g} dB", name, snr);
      cosine.panels.emplace_back(against_plain(fits, kCosine, title));
      l1.panels.emplace_back(against_plain(fits, kL1, title));
      to_truth.panels.emplace_back(default_beside_search(fits, kErrorToTruth, title));
      to_hidden.panels.emplace_back(default_beside_search(fits, kErrorToHidden, title));
      headline += summarise(fits, noise, snr, summary);
    }
  }
  const Columns columns{
      {"noise", kNoiseNames}, {"snr_db"},    {"missing_rate"}, {"target", {"truth", "hidden"}},
      {"method", kFitNames},  {"best_rank"}, {"best_penalty"}, {"kl"}};
  return {{{"summary.csv", to_csv(columns, summary)},
           {"cosine_against_kl.svg", cosine.svg()},
           {"l1_against_kl.svg", l1.svg()},
           {"default_to_truth.svg", to_truth.svg()},
           {"default_to_hidden.svg", to_hidden.svg()},
           {"error_against_snr.svg", by_snr.svg()}},
          headline};
}

}  // namespace stemfill::experiment::synthetic
