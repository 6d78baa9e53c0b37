#include <nanobind/stl/string_view.h>

#include "arrays.h"
#include "keywords.h"
#include "stemfill/factor/matrix/complete_matrix.h"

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

NmfOptions nmf_options(const Keywords& keywords) {
  Method method = Method::kKl;
  keywords.read("method", method, kNmfMethodNames);
  NmfOptions options = nmf_options_for(method);
  keywords.read("rank", options.rank);
  keywords.read("iterations", options.iterations);
  keywords.read("tolerance", options.tolerance);
  keywords.read("restarts", options.restarts);
  keywords.read("seed", options.seed);
  keywords.read("penalty", options.penalty_weight);
  keywords.read("nu", options.degrees_of_freedom);
  keywords.read("fixed_bases", options.fixed_bases);
  return options;
}

nb::dict factorize_array(const Table& data, const Table& weights, const Table& bases,
                         const Table& activations, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const NmfOptions options = nmf_options(keywords);
  NmfResult fit;
  keywords.run([&](const Progress& progress) {
    fit = factorize(matrix_of<Grid>(data), matrix_of<Grid>(weights), options,
                    {matrix_of<Grid>(bases), matrix_of<Grid>(activations)}, progress);
  });
  return fields_of(std::move(fit));
}

MatrixOptions matrix_options(const Keywords& keywords) {
  MatrixOptions options;
  keywords.read("zeros_missing", options.zeros_are_missing);
  keywords.read("factors", options.needs_factors);
  ModelRequest& model = options.model;
  keywords.read("method", model.method, kNmfMethodNames);
  keywords.read("rank", model.rank);
  keywords.read("penalty", model.penalty);
  keywords.read("iterations", model.iterations);
  keywords.read("tolerance", model.tolerance);
  keywords.read("restarts", model.restarts);
  keywords.read("nu", model.degrees_of_freedom);
  keywords.read("seed", model.seed);
  return options;
}

nb::dict complete_array(const Table& values, const Table& weights, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const MatrixOptions options = matrix_options(keywords);
  MatrixCompletion result;
  keywords.run([&](const Progress& progress) {
    result = complete_matrix(matrix_of<Eigen::ArrayXXd>(values),
                             matrix_of<Eigen::ArrayXXd>(weights), options, progress);
  });

  nb::dict fields;
  fields["filled"] = array_of(std::move(result.filled));
  fields["missing_cells"] = result.missing_cells;
  fields["warnings"] = result.warnings;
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
