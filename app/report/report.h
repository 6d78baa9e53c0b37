#pragma once

// A page on which to see and hear a result. It is one file and loads nothing.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plot/figure.h"
#include "score/excerpt.h"
#include "score/tables.h"
#include "stemfill/io/labels.h"

namespace stemfill::report {

/// The width of the page's figures, in pixels.
constexpr double kFigureWidth = 1050;

struct Version {
  std::string label;
  Excerpt audio;
};

/// What is tinted in the spectrograms.
struct Holes {
  /// What they are, in a few words; empty if nothing is marked.
  std::string legend;
  /// Marks the cells in which this signal is audible and has twice the power of the version
  /// `before`.
  std::optional<Excerpt> cut_from = {};
  /// Marked in any case.
  std::vector<Label> regions = {};
};

/// Versions of one sound, with the same length and channels.
struct Section {
  std::string name;
  std::vector<Version> versions;
  /// The two of `versions` that are compared. Of a long sound, the part is played in which they
  /// differ most.
  Index before = 0;
  Index after = 1;
  Holes holes = {};
  /// Unset: the levels of the two and of their difference, as curves and in a table.
  std::optional<plot::Figure> curves = {};
  /// Shown last, if it has panels.
  plot::Figure details = {};

  /// Adds a version that is the one at `place` less the one at `other`.
  void add_difference(std::string label, Index place, Index other) {
    versions.push_back({std::move(label), versions[place].audio.plus(versions[other].audio, -1)});
  }
};

struct Report {
  std::string title;
  int rate = 0;
  /// The spectrograms' window: long for notes, short for clicks and gaps.
  double window_seconds = 0.093;
  std::vector<ScoreTable> tables = {};
  std::vector<plot::Figure> figures = {};
  std::vector<Section> sections = {};
  /// Long tables, which are shown on a click.
  std::vector<ScoreTable> folded_tables = {};

  /// What the run found, or warned of.
  std::vector<std::string> notes = {};
  std::vector<std::pair<std::string, std::string>> settings = {};
  /// The words of the command line.
  std::vector<std::string> command = {};
};

/// The size of the page, and the memory that it takes, do not grow with the audio's length.
std::string html(const Report& report, const Progress& progress = {});

}  // namespace stemfill::report
