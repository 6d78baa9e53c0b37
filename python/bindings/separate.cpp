#include <nanobind/stl/string_view.h>

#include "arrays.h"
#include "keywords.h"
#include "stemfill/separate/separation.h"

namespace stemfill::python {
namespace {

SeparationOptions separation_options(const Keywords& keywords) {
  SeparationOptions options;
  options.stft = keywords.stft();
  keywords.read("sources", options.sources);
  keywords.read("rest", options.rest);
  keywords.read("binary", options.binary);
  keywords.read("method", options.method, kMethodNames);
  keywords.read("rank", options.rank);
  keywords.read("iterations", options.iterations);
  keywords.read("tolerance", options.tolerance);
  keywords.read("restarts", options.restarts);
  keywords.read("seed", options.seed);
  keywords.read("penalty", options.penalty);
  keywords.read("nu", options.degrees_of_freedom);
  keywords.read("anneal_from", options.anneal_from);
  keywords.read("free_activations", options.free_activations);
  if (const auto band = keywords.get<std::string>("band")) options.band = parse_band(*band);
  return options;
}

nb::dict separate_array(const Recording& recording, int rate, const Recordings& solos,
                        int example_rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const ArraySource mixture(recording, rate);
  const auto sources = array_sources(solos, example_rate);
  std::vector<Example> examples;
  examples.reserve(sources.size());
  for (const ArraySource& source : sources) examples.push_back({source.name(), &source});
  const Separation separation(mixture, examples, separation_options(keywords));

  const ArraySinks stems(std::ssize(separation.names()), mixture.shape(), {recording});
  SeparationSummary summary;
  keywords.run(
      [&](const Progress& progress) { summary = separation.run(stems.sinks(), progress); });

  nb::dict fields;
  fields["names"] = separation.names();
  fields["stems"] = stems.array();
  fields["stft"] = keywords_of(separation.stft());
  fields["method"] = name_of(kMethodNames, summary.method);
  fields["rank"] = summary.rank;
  return fields;
}

}  // namespace

void bind_separate(nb::module_& module) { module.def("separate", separate_array); }

}  // namespace stemfill::python
