#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include "keywords.h"
#include "score/options.h"
#include "score/rows.h"

namespace stemfill::python {
namespace {

nb::list dicts_of(const Rows& rows) {
  nb::list list;
  for (const std::vector<Rows::Cell>& cells : rows.cells) {
    nb::dict row;
    for (std::size_t column = 0; const Rows::Cell& cell : cells) {
      const auto* text = std::get_if<std::string>(&cell);
      row[rows.columns[column++].c_str()] =
          text != nullptr ? text_of(*text)
                          : std::visit([](const auto& value) { return nb::cast(value); }, cell);
    }
    list.append(row);
  }
  return list;
}

Rows failure_rows(const Study& study) {
  Rows rows{{"system", "track", "error"}};
  for (const auto& [system, message] : study.failures)
    rows.cells.push_back({system.string(), "", spelt(message)});
  for (const SystemScores& system : study.systems) {
    for (const auto& [track, message] : system.failures) {
      rows.cells.push_back({system.name, track.string(), spelt(message)});
    }
  }
  return rows;
}

nb::dict score_folders(const Path& references, const std::vector<Path>& systems,
                       const std::vector<std::string>& names, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const auto options = keywords.options<ScoreOptions>();
  const ScorePaths paths{
      references, {}, keywords.get<Path>("baseline"), keywords.get<Path>("mixture")};
  Study study;
  Findings findings;
  keywords.run([&](const Progress& progress) {
    std::vector<TrackList> lists = find_tracks(paths, systems);
    for (std::size_t system = 0; system < names.size(); ++system)
      lists.at(system).system = names[system];
    study = score_tracks(lists, options, progress);
    findings = findings_of(study, study.first().metrics);
  });

  nb::dict fields;
  fields["rows"] = dicts_of(score_rows(study, SystemColumn::kAlways));
  fields["statistics"] = dicts_of(finding_rows(findings.systems, TestColumns::kWithout));
  fields["differences"] = dicts_of(finding_rows(findings.differences, TestColumns::kWith));
  fields["failures"] = dicts_of(failure_rows(study));
  fields["notes"] = spelt(study.all_notes());
  return fields;
}

}  // namespace

void bind_data_sets(nb::module_& module) { module.def("score_data_set", score_folders); }

}  // namespace stemfill::python
