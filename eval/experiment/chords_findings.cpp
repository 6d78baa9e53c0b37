#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiment/chords.h"
#include "plot/figure.h"

namespace stemfill::experiment::chords {
namespace {

// For each trial, the mean over the notes.
std::vector<double> sdr_of_trials(const Rows& rows) {
  std::vector<double> sdrs;
  for (const auto& trial : rows.by(kTrial)) sdrs.push_back(trial.second.mean(kSdr));
  return sdrs;
}

// The mean over the trials or, to show local minima, each of them.
plot::LineChart sdr_chart(const Rows& rows, const std::string& title, bool shows_trials) {
  plot::LineChart chart{.labels = {title, "degrees of freedom", "SDR (dB)"},
                        .x_scale = plot::Scale::kLog};
  for (const auto& [fit, fits] : rows.by(kFit)) {
    plot::Series series{kFitNames[static_cast<std::size_t>(fit)]};
    if (shows_trials) series.mark = plot::Mark::kDots;
    if (std::isinf(fits.mean(kFreedom))) series.mark = plot::Mark::kLevel;  // a Gaussian model
    for (const auto& [freedom, trials] : fits.by(kFreedom)) {
      for (const double sdr :
           shows_trials ? sdr_of_trials(trials) : std::vector{trials.mean(kSdr)}) {
        series.add(freedom, sdr);
      }
    }
    chart.series.push_back(std::move(series));
  }
  return chart;
}

}  // namespace

Findings findings_of(const Rows& rows, const std::vector<std::string>& instruments) {
  constexpr std::size_t kMostInRow = 3;
  const std::size_t in_row = std::min(instruments.size(), kMostInRow);
  plot::Figure means{"SDR, the mean over notes and seeds", in_row};
  plot::Figure each{"SDR of each seed, the mean over notes", in_row};
  Cells summary;
  for (const auto& [instrument, of_instrument] : rows.by(kInstrument)) {
    const std::string& name = instruments[static_cast<std::size_t>(instrument)];
    means.panels.emplace_back(sdr_chart(of_instrument, name, false));
    each.panels.emplace_back(sdr_chart(of_instrument, name, true));
    for (const auto& [fit, fits] : of_instrument.by(kFit)) {
      for (const auto& [freedom, trials] : fits.by(kFreedom)) {
        const auto [worst, best] = std::ranges::minmax(sdr_of_trials(trials));
        add_cells(summary, instrument, fit, freedom, trials.mean(kSdr), trials.mean(kSir),
                  trials.mean(kSar), worst, best);
      }
    }
  }
  std::string headline = "method       nu      SDR      SIR      SAR\n";
  for (const auto& [fit, fits] : rows.by(kFit)) {
    for (const auto& [freedom, trials] : fits.by(kFreedom)) {
      headline += fmt::format("{:<8}{:>7.3g}{:>9.2f}{:>9.2f}{:>9.2f}\n",
                              kFitNames[static_cast<std::size_t>(fit)], freedom, trials.mean(kSdr),
                              trials.mean(kSir), trials.mean(kSar));
    }
  }
  const Columns columns{{"instrument", instruments},
                        {"method", kFitNames},
                        {"nu"},
                        {"sdr"},
                        {"sir"},
                        {"sar"},
                        {"worst_sdr"},
                        {"best_sdr"}};
  return {{{"summary.csv", to_csv(columns, summary)},
           {"sdr.svg", means.svg()},
           {"sdr_by_seed.svg", each.svg()}},
          headline};
}

}  // namespace stemfill::experiment::chords
