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

nb::dict fields_of(const Diagnosis& diagnosis, const AudioShape& shape) {
  std::vector<LabelTuple> faults;
  for (const auto& [start, end, text, band] : labels_of(diagnosis.faults, shape)) {
    faults.emplace_back(start, end, text,
                        band ? std::optional(std::pair(band->low, band->high)) : std::nullopt);
  }
  nb::dict fields;
  fields["faults"] = faults;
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
    diagnosis = diagnose(source, options, progress.part(0, 0));  // a sliver of the work
    const RepairSummary summary =
        repair(source, diagnosis.faults, *repaired.sinks().front(), progress);
    std::ranges::copy(summary.warnings, std::back_inserter(diagnosis.warnings));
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
