#include <nanobind/stl/tuple.h>

#include "arrays.h"
#include "keywords.h"
#include "restore/repair/options.h"

namespace stemfill::python {
namespace {

/// Start, end, text and band.
using LabelTuple =
    std::tuple<double, double, std::string, std::optional<std::pair<double, double>>>;

RepairOptions repair_options(const Keywords& keywords) {
  auto options = keywords.options<RepairOptions>();
  if (const auto regions = keywords.get<std::vector<LabelTuple>>("regions")) {
    options.regions.emplace();
    for (const auto& [start, end, text, band] : *regions) {
      Label& label = options.regions->emplace_back(Label{start, end, text});
      if (band) label.band = {band->first, band->second};
    }
  }
  return options;
}

std::vector<LabelTuple> tuples_of(const Faults& faults, const AudioShape& shape) {
  std::vector<LabelTuple> tuples;
  for (const auto& [start, end, text, band] : labels_of(faults, shape)) {
    tuples.emplace_back(start, end, text,
                        band ? std::optional(std::pair(band->low, band->high)) : std::nullopt);
  }
  return tuples;
}

nb::dict fields_of(const Diagnosis& diagnosis, const AudioShape& shape) {
  nb::dict fields;
  fields["faults"] = tuples_of(diagnosis.faults, shape);
  fields["doubtful"] = tuples_of(diagnosis.doubtful, shape);
  fields["warnings"] = spelt(diagnosis.warnings);
  return fields;
}

nb::dict diagnose_array(const Recording& recording, int rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const RepairOptions options = repair_options(keywords);
  const ArraySource source(recording, rate);
  Diagnosis diagnosis;
  keywords.run([&](const Progress& progress) { diagnosis = diagnose(source, options, progress); });
  return fields_of(diagnosis, source.shape());
}

nb::dict repair_array(const Recording& recording, int rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const RepairOptions options = repair_options(keywords);
  const ArraySource source(recording, rate);
  const ArraySinks repaired(1, source.shape(), {recording});
  Diagnosis diagnosis;
  keywords.run([&](const Progress& progress) {
    diagnosis = diagnose(source, options, progress.part(0, 0));  // quick beside the repair
    const RepairSummary summary =
        repair(source, diagnosis.faults, *repaired.sinks().front(), progress);
    std::ranges::copy(summary.warnings, std::back_inserter(diagnosis.warnings));
    if (summary.overload) {
      diagnosis.warnings.push_back(describe_overload(*summary.overload) +
                                   "; to apply it, divide the audio by its peak");
    }
  });
  nb::dict fields = fields_of(diagnosis, source.shape());
  fields["audio"] = repaired.array();
  return fields;
}

}  // namespace

void bind_repair(nb::module_& module) {
  module.def("diagnose", diagnose_array);
  module.def("repair", repair_array);
}

}  // namespace stemfill::python
