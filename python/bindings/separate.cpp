#include <nanobind/stl/string_view.h>

#include "arrays.h"
#include "keywords.h"
#include "separate/options.h"

namespace stemfill::python {
namespace {

// For each example, its name and its times in the mixture; without times it is the next solo.
using ExampleTimes = std::vector<std::pair<std::string, std::optional<std::pair<double, double>>>>;

nb::dict separate_array(const Recording& recording, int rate, const ExampleTimes& times,
                        const Recordings& solos, int example_rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const ArraySource mixture(recording, rate);
  const auto sources = array_sources(solos, example_rate);
  std::vector<Example> examples;
  for (std::size_t solo = 0; const auto& [name, range] : times) {
    examples.push_back(range ? Example{name, nullptr, TimeRange{range->first, range->second}}
                             : Example{name, &sources.at(solo++)});
  }
  const Separation separation(mixture, examples, keywords.options<SeparationOptions>());

  const ArraySinks stems(std::ssize(separation.names()), mixture.shape(), {recording});
  SeparationSummary summary;
  keywords.run(
      [&](const Progress& progress) { summary = separation.run(stems.sinks(), progress); });

  nb::dict fields;
  fields["names"] = separation.names();
  fields["stems"] = stems.array();
  fields["stft"] = keywords_of(summary.stft);
  fields["method"] = name_of(kMethodNames, summary.method);
  fields["rank"] = summary.rank;
  fields["hum_lines"] = summary.hum_lines;
  fields["warnings"] = spelt(summary.warnings);
  return fields;
}

nb::dict remove_bleed_arrays(const Recordings& recordings, int rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const auto tracks = array_sources(recordings, rate);
  std::deque<ArraySinks> outputs;
  AudioSinks sinks;
  nb::list arrays;
  for (std::size_t n = 0; n < tracks.size(); ++n) {
    outputs.emplace_back(1, tracks[n].shape(), Recordings{recordings[n]});
    sinks.push_back(outputs.back().sinks().front());
    arrays.append(outputs.back().array());
  }
  BleedSummary summary;
  keywords.run([&](const Progress& progress) {
    summary = remove_bleed(sources_of(tracks), sinks, progress);
  });

  nb::dict fields;
  fields["tracks"] = arrays;
  fields["removed"] = summary.removed;
  fields["warnings"] = spelt(summary.warnings);
  return fields;
}

}  // namespace

void bind_separate(nb::module_& module) {
  module.def("separate", separate_array);
  module.def("remove_bleed", remove_bleed_arrays);
}

}  // namespace stemfill::python
