#include <nanobind/stl/string_view.h>

#include "arrays.h"
#include "keywords.h"
#include "separate/options.h"

namespace stemfill::python {
namespace {

nb::dict separate_array(const Recording& recording, int rate, const Recordings& solos,
                        int example_rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const ArraySource mixture(recording, rate);
  const auto sources = array_sources(solos, example_rate);
  std::vector<Example> examples;
  examples.reserve(sources.size());
  for (const ArraySource& source : sources) examples.push_back({source.name(), &source});
  const Separation separation(mixture, examples, keywords.options<SeparationOptions>());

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
  fields["warnings"] = spelt(summary.warnings);
  return fields;
}

}  // namespace

void bind_separate(nb::module_& module) { module.def("separate", separate_array); }

}  // namespace stemfill::python
