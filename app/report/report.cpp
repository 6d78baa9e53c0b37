#include "report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/shell.h"
#include "plot/svg.h"
#include "report/page_script.h"
#include "report/page_style.h"
#include "report/sound_view.h"
#include "stemfill/core/parallel.h"
#include "stemfill/core/version.h"

namespace stemfill::report {
namespace {

constexpr std::size_t kMostSections = 12;
constexpr Index kMostPlayedSamples = 12'000'000;  // in all players: at most 32 MB of the page
constexpr Index kMostPlayedSeconds = 20;
constexpr double kScaleStep = 5;  // dB
constexpr double kFaintestTop = -300;

// Whatever a name may hold, the page can load nothing.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; img-src data:; media-src data:; connect-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'";

Index played_length(std::span<const Section> sections, int rate) {
  Index channels = 0;
  for (const Section& section : sections) {
    channels +=
        std::ssize(section.versions) * played_channels(section.versions.front().audio.channels());
  }
  return std::min(kMostPlayedSeconds * rate, kMostPlayedSamples / channels);
}

std::string table_html(const ScoreTable& table) {
  std::string text = fmt::format("<table><caption>{}</caption>\n", plot::escaped(table.title));
  for (const auto& row : table.rows) {
    text += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += fmt::format("<{0}{1}>{2}</{0}>", &row == &table.rows.front() ? "th" : "td",
                          column < table.name_columns ? "" : R"( class="number")",
                          plot::escaped(row[column]));
    }
    text += "</tr>\n";
  }
  return text + "</table>\n";
}

std::string summary_html(const Report& report, const std::vector<ScoreTable>& tables) {
  std::string text = "<ul>\n";
  for (const std::string& note : report.notes) {
    text += fmt::format("<li>{}</li>\n", plot::escaped(note));
  }
  if (report.sections.size() > kMostSections) {
    text += fmt::format("<li>Only the first {} of {} stems are shown.</li>\n", kMostSections,
                        report.sections.size());
  }
  text += "</ul>\n";
  for (const plot::Figure& figure : report.figures) text += figure.svg();
  text += "<div class=\"tables\">\n";
  for (const ScoreTable& table : tables) text += table_html(table);
  text += "</div>\n";
  for (const ScoreTable& table : report.folded_tables) {
    text += fmt::format("<details><summary>All {} rows, track by track</summary>\n{}</details>\n",
                        table.rows.size() - 1, table_html(table));
  }
  if (!report.sections.empty()) {
    text += R"(<p class="hint">Click a spectrogram to hear it from there. The buttons, or the number
keys, switch versions without losing the place. All spectrograms share one scale.</p>)";
  }
  return text;
}

std::string run_html(const Report& report) {
  std::vector<std::string> words;
  std::ranges::transform(report.command, std::back_inserter(words), shell_word);
  ScoreTable settings{"", {{"setting", "value"}, {"version", std::string(version())}}, 2};
  for (const auto& [name, value] : report.settings) settings.rows.push_back({name, value});
  return fmt::format("<h2>To run it again</h2>\n<pre id=\"command\">{}</pre>\n{}",
                     plot::escaped(fmt::to_string(fmt::join(words, " "))), table_html(settings));
}

}  // namespace

std::string html(const Report& report, const Progress& progress) {
  const auto sections =
      std::span(report.sections).first(std::min(report.sections.size(), kMostSections));
  std::vector<SoundView> views;
  std::vector<ScoreTable> tables = report.tables;
  double top = kFaintestTop;
  for (const Section& section : sections) {
    const SoundView& view =
        views.emplace_back(report, section, played_length(sections, report.rate),
                           progress.part(0, 0.9).step(std::ssize(views), std::ssize(sections)));
    top = std::max(top, kScaleStep * std::ceil(view.loudest() / kScaleStep));
    if (section.curves) continue;
    if (tables.size() == report.tables.size()) tables.push_back(Levels::empty_table(section));
    tables.back().rows.push_back(view.levels().table_row());
  }
  if (top == kFaintestTop || std::isinf(top)) top = 0;

  std::vector<std::string> parts(views.size());
  parallel_for(std::ssize(views), progress.part(0.9, 1),
               [&](Index index, const Progress&) { parts[index] = views[index].html(top); });
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{0}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{1}</title><style>{2}</style></head>
<body><h1>{1}</h1>
{3}{4}{5}<script>{6}</script></body></html>
)",
                     kContentPolicy, plot::escaped(report.title), kPageStyle,
                     summary_html(report, tables), fmt::join(parts, ""), run_html(report),
                     kPageScript);
}

}  // namespace stemfill::report
