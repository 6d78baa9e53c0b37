#include <nanobind/stl/string_view.h>

#include "arrays.h"
#include "factor/matrix/options.h"
#include "factor/options.h"
#include "keywords.h"

namespace stemfill::python {
namespace {

nb::dict fields_of(NmfResult fit) {
  nb::dict costs;
  for (const auto& [iteration, cost] : fit.history) costs[nb::int_(iteration)] = cost;
  nb::dict fields;
  fields["bases"] = array_of(std::move(fit.factors.bases));
  fields["activations"] = array_of(std::move(fit.factors.activations));
  fields["iterations"] = fit.iterations;
  fields["costs"] = costs;
  return fields;
}

nb::dict factorize_array(const Table& data, const Table& weights, const Table& bases,
                         const Table& activations, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const NmfOptions options = keywords.options<FactorizeOptions>().nmf();
  NmfResult fit;
  keywords.run([&](const Progress& progress) {
    fit = factorize(matrix_of<Grid>(data), matrix_of<Grid>(weights), options,
                    {matrix_of<Grid>(bases), matrix_of<Grid>(activations)}, progress);
  });
  return fields_of(std::move(fit));
}

nb::dict complete_array(const Table& values, const Table& weights, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  auto options = keywords.options<MatrixOptions>();
  options.needs_factors = keywords.is_set("factors");
  MatrixCompletion result;
  keywords.run([&](const Progress& progress) {
    result = complete_matrix(matrix_of<Eigen::ArrayXXd>(values),
                             matrix_of<Eigen::ArrayXXd>(weights), options, progress);
  });

  nb::dict fields;
  fields["filled"] = array_of(std::move(result.filled));
  fields["missing_cells"] = result.missing_cells;
  fields["warnings"] = spelt(result.warnings);
  if (result.model) {
    fields["method"] = name_of(kMethodNames, result.model->method);
    fields["rank"] = result.model->nmf.rank;
    fields["penalty"] = result.model->nmf.penalty_weight;
    fields["fit"] = fields_of(std::move(result.fit));
  }
  if (result.expected_error) fields["expected_error"] = result.expected_error->rmse;
  return fields;
}

}  // namespace

void bind_matrices(nb::module_& module) {
  module.def("factorize", factorize_array);
  module.def("complete_matrix", complete_array);
}

}  // namespace stemfill::python
