#include <fmt/format.h>
#include <fmt/ranges.h>

#include "command.h"
#include "factor/matrix/options.h"
#include "io/npy.h"
#include "io/table/matrix_file.h"
#include "stemfill/factor/matrix/complete_matrix.h"

namespace stemfill::app {
namespace {

std::string cost_table(const std::vector<CostPoint>& history) {
  std::string text = "iteration,cost\n";
  for (const auto& [iteration, cost] : history) text += fmt::format("{},{}\n", iteration, cost);
  return text;
}

std::string describe_shares(const EstimatorShares& shares) {
  std::vector<std::string> parts;
  for (const auto& [name, estimator] : kEstimatorNames) {
    const long percent = std::lround(100 * shares[static_cast<int>(estimator)]);
    if (percent > 0) parts.push_back(fmt::format("{} {}%", name, percent));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_fits(const MatrixCompletion& result, bool is_exact) {
  if (is_exact) {
    return fmt::format("cost {:.6g} after {} iterations", result.fit.history.back().cost,
                       result.fit.iterations);
  }
  const int count = result.model->nmf.restarts;
  return count == 1 ? "one fit" : fmt::format("the mean of {} fits", count);
}

class MatrixCommand final : public Command {
  [[nodiscard]] About about() const override {
    return {"matrix", "Fill the missing cells of a nonnegative CSV, TSV or .npy matrix",
            "stemfill matrix table.csv -o filled.csv"};
  }

  void declare(Arguments& arguments) override {
    arguments.operand("TABLE", input_);
    arguments.output("FILE", output_, "the table with its holes filled: .csv, .tsv or .npy");
    arguments.path("factors", "DIR", factors_, "also write W.npy, H.npy and cost.csv");
    arguments.path("weights", "FILE", weights_, "how far to trust each cell; 0 means missing");
    arguments.number("header", "ROWS", table_.header_rows, "rows above the numbers")
        .by_default("found");
    arguments
        .number("label_columns", "N", table_.label_columns, "columns to the left of the numbers")
        .by_default("found");
    arguments.choice("decimal", table_.decimal_mark, kDecimalMarks, "decimal mark")
        .by_default("found");
    declare_options(options_, arguments);
  }

  void run(Job& job) override {
    MatrixFile::require_writable(output_);
    Outputs& outputs = job.outputs();
    outputs.protect(input_);
    if (weights_) outputs.protect(*weights_);
    File& output = outputs.create(output_);
    std::vector<File*> factor_files;
    for (const char* name : {"W.npy", "H.npy", "cost.csv"}) {
      if (factors_) factor_files.push_back(&outputs.create(*factors_ / name));
    }
    options_.needs_factors = factors_.has_value();

    const MatrixFile table(input_, table_);
    const TableLayout layout = table.layout();
    job.console.warn(layout.notes);
    const MatrixCompletion result = complete(table, job.console.progress());
    job.console.warn(result.warnings);

    table.write_like(result.filled, output_, output);
    if (factors_) {
      write_npy(*factor_files[0], result.fit.factors.bases);
      write_npy(*factor_files[1], result.fit.factors.activations);
      factor_files[2]->append(cost_table(result.fit.history));
    }
    report(result, layout, job.console);
  }

  [[nodiscard]] MatrixCompletion complete(const MatrixFile& table, const Progress& progress) const {
    Eigen::ArrayXXd weights;
    if (weights_) weights = MatrixFile(*weights_, table_).values();
    try {
      return complete_matrix(table.values(), weights, options_, progress);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      throw Error("{}: {}", input_.string(), error.what());
    }
  }

  void report(const MatrixCompletion& result, const TableLayout& layout, Console& console) const {
    std::string size = fmt::format("{} x {} matrix", result.filled.rows(), result.filled.cols());
    if (!layout.rows.empty() && layout.rows[0] + layout.columns[0] > 0) {
      size += fmt::format(" that starts at row {}, column {}", layout.rows[0] + 1,
                          layout.columns[0] + 1);
    }
    if (!result.model) return;
    if (result.missing_cells == 0) {
      console.say("Nothing is missing from the {}, so it is unchanged.", size);
    } else {
      console.say("Filled {} cell(s) of the {}.", result.missing_cells, size);
    }
    if (result.clock_cells > 0) {
      console.say("{} of them continue a column that moves in equal steps.", result.clock_cells);
      if (result.clock_cells == result.missing_cells && !factors_) return;
    }
    const NmfOptions& nmf = result.model->nmf;
    const bool is_exact = options_.model.is_exact();
    console.say("{} method {}, rank {}, penalty {:.3g}: {}.", is_exact ? "Fitted" : "Chose",
                name_of(kMethodNames, result.model->method), nmf.rank, nmf.penalty_weight,
                describe_fits(result, is_exact));
    if (result.shares) console.say("Blend: {}.", describe_shares(*result.shares));
    if (result.expected_error) {
      console.say(
          "Expected error (RMSE on held-out cells): {:.3g}, where column means give {:.3g}.",
          result.expected_error->rmse, result.expected_error->rmse_of_column_means);
    }
  }

  Path input_;
  Path output_;
  std::optional<Path> factors_;
  std::optional<Path> weights_;
  TableOptions table_;
  MatrixOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_matrix_command() { return std::make_unique<MatrixCommand>(); }

}  // namespace stemfill::app
