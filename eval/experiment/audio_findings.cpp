#include <algorithm>
#include <utility>

#include "experiment/audio.h"
#include "factor/eigensystem.h"
#include "factor/product.h"
#include "plot/figure.h"
#include "stemfill/core/error.h"

namespace stemfill::experiment::audio {
namespace {

constexpr std::array<std::pair<Field, std::string_view>, 3> kRatios{
    {{kSdr, "SDR"}, {kSir, "SIR"}, {kSar, "SAR"}}};

// The improvement of `ratio` along one axis, at the best place on the other.
plot::LineChart improvement_chart(const Rows& rows, Field ratio, Field along, plot::Labels labels) {
  const double before = rows.where(kFit, kNone).mean(ratio);
  plot::LineChart chart{.labels = std::move(labels), .x_scale = plot::Scale::kLog};
  for (const Fit fit : {kPlain, kCosine, kL1}) {
    const bool is_flat = fit == kPlain && along == kPenalty;
    plot::Series series{kFitNames[fit], {}, {}, is_flat ? plot::Mark::kLevel : plot::Mark::kLine};
    for (const auto& [place, fits] : rows.where(kGrid, kSweep).where(kFit, fit).by(along)) {
      double best = -HUGE_VAL;
      for (const auto& other : fits.by(along == kRank ? kPenalty : kRank)) {
        best = std::max(best, other.second.mean(ratio));
      }
      series.add(place, best - before);
    }
    chart.series.push_back(std::move(series));
  }
  const double ours = rows.where(kFit, kDefault).mean(ratio) - before;
  chart.series.push_back({"our default", {}, {ours}, plot::Mark::kLevel});
  return chart;
}

std::string improvement_figure(const Rows& rows, const std::vector<std::string>& sources,
                               Field along) {
  const std::string axis = along == kRank ? "rank" : "penalty weight";
  plot::Figure figure{fmt::format("Improvement over the masked stem against {}, at the best {}",
                                  axis, along == kRank ? "weight" : "rank"),
                      kRatios.size()};
  for (const auto& [source, of_source] : rows.by(kSource)) {
    for (const auto& [ratio, name] : kRatios) {
      figure.panels.emplace_back(improvement_chart(of_source, ratio, along,
                                                   {sources[static_cast<std::size_t>(source)], axis,
                                                    fmt::format("{} improvement (dB)", name)}));
    }
  }
  return figure.svg();
}

std::string improvement_table(const Rows& rows, const std::vector<std::string>& sources) {
  Cells cells;
  for (const auto& [source, of_source] : rows.by(kSource)) {
    const Rows before = of_source.where(kFit, kNone);
    for (const auto& [fit, fits] : of_source.where(kGrid, kSweep).by(kFit)) {
      for (const auto& [rank, of_rank] : fits.by(kRank)) {
        for (const auto& [penalty, trials] : of_rank.by(kPenalty)) {
          add_cells(cells, source, fit, rank, penalty);
          for (const Field ratio : {kSdr, kSir, kSar})
            add_cells(cells, trials.mean(ratio) - before.mean(ratio));
        }
      }
    }
  }
  return to_csv({{"source", sources},
                 {"method", kFitNames},
                 {"rank"},
                 {"penalty"},
                 {"sdr_improvement"},
                 {"sir_improvement"},
                 {"sar_improvement"}},
                cells);
}

}  // namespace

Findings findings_of(const Rows& rows, const std::vector<std::string>& sources) {
  std::string headline = fmt::format("{0:<8}{1:>27}{2:>27}\n{3:<8}{4}{4}\n", "", sources[0],
                                     sources[1], "method", "      SDR      SIR      SAR");
  Cells table;
  for (const auto& [fit, fits] : rows.where(kGrid, kTable).by(kFit)) {
    headline += fmt::format("{:<8}", kFitNames[static_cast<std::size_t>(fit)]);
    for (const auto& [source, trials] : fits.by(kSource)) {
      add_cells(table, fit, source);
      for (const Field ratio : {kSdr, kSir, kSar}) {
        add_cells(table, trials.mean(ratio));
        headline += fmt::format("{:>9.3f}", trials.mean(ratio));
      }
    }
    headline += "\n";
  }
  const Columns columns{{"method", kFitNames}, {"source", sources}, {"sdr"}, {"sir"}, {"sar"}};
  return {{{"table_6_3.csv", to_csv(columns, table)},
           {"improvements.csv", improvement_table(rows, sources)},
           {"against_rank.svg", improvement_figure(rows, sources, kRank)},
           {"against_weight.svg", improvement_figure(rows, sources, kPenalty)}},
          headline};
}

std::vector<Document> singular_values(std::vector<Grid> powers,
                                      const std::vector<std::string>& sources) {
  plot::LineChart chart{{"", "rank", "share of the sum"}};
  Cells cells;
  for (std::size_t source = 0; source < powers.size(); ++source) {
    Eigen::MatrixXd tall = std::exchange(powers[source], {}).cast<double>();
    if (tall.rows() < tall.cols()) tall.transposeInPlace();
    if (!tall.allFinite()) {
      throw Error("the singular values of {} were not found; check its level", sources[source]);
    }
    Eigen::ArrayXd values = eigensystem_of(gram_of(tall)).values.max(0).sqrt();
    std::sort(values.begin(), values.end(), std::greater());
    const double total = values.sum();
    plot::Series series{sources[source]};
    double sum = 0;
    for (Index rank = 1; const double value : values) {
      sum += value;
      series.add(static_cast<double>(rank), sum / total);
      add_cells(cells, source, rank++, value, sum / total);
    }
    chart.series.push_back(std::move(series));
  }
  const plot::Figure figure{"Cumulative singular values of the power spectrograms", 1, {chart}};
  const Columns columns{{"source", sources}, {"rank"}, {"singular_value"}, {"cumulative_share"}};
  return {{"singular_values.svg", figure.svg()}, {"singular_values.csv", to_csv(columns, cells)}};
}

}  // namespace stemfill::experiment::audio
