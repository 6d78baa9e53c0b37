#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "factor/matrix/options.h"
#include "factor/options.h"
#include "keywords.h"
#include "restore/complete/options.h"
#include "restore/masking_options.h"
#include "restore/repair/options.h"
#include "score/options.h"
#include "separate/options.h"
#include "spectral/options.h"

namespace stemfill::python {
namespace {

constexpr Names<Option::Type, 5> kTypeNames{{{"flag", Option::Type::kFlag},
                                             {"whole", Option::Type::kWhole},
                                             {"real", Option::Type::kReal},
                                             {"choice", Option::Type::kChoice},
                                             {"text", Option::Type::kText}}};

nb::list rows_of(const OptionTable& table) {
  nb::list rows;
  for (const Option& option : table.options()) {
    nb::dict row;
    row["name"] = option.name;
    row["type"] = name_of(kTypeNames, option.type);
    row["choices"] = option.choices;
    row["description"] = spelt(option.description());
    rows.append(row);
  }
  return rows;
}

template <class Options>
nb::list rows_of() {
  Options options;
  std::optional<int> threads;
  OptionTable table;
  declare_options(options, table);
  declare_threads(threads, table);
  return rows_of(table);
}

}  // namespace

void bind_options(nb::module_& module) {
  nb::dict tables;
  tables["complete"] = rows_of<CompleteOptions>();
  tables["complete_matrix"] = rows_of<MatrixOptions>();
  tables["diagnose"] = rows_of<RepairOptions>();
  tables["factorize"] = rows_of<FactorizeOptions>();
  tables["istft"] = rows_of<StftOptions>();
  tables["mask"] = rows_of<MaskingOptions>();
  tables["repair"] = rows_of<RepairOptions>();
  tables["score"] = rows_of<ScoreOptions>();
  tables["score_data_set"] = rows_of<ScoreOptions>();
  tables["separate"] = rows_of<SeparationOptions>();
  tables["stft"] = rows_of<StftOptions>();
  module.attr("OPTIONS") = tables;
}

}  // namespace stemfill::python
