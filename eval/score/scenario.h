#pragma once

#include "score/excerpt.h"

namespace stemfill {

struct NamedStem {
  std::string name;
  Excerpt audio;
  /// Its place among the inputs of its kind; several for a sum.
  std::vector<Index> inputs;
  Index lag = 0;
  /// The stem that the name stands for, if it was recognised; see stem_names.h.
  std::string key = {};
};
using NamedStems = std::vector<NamedStem>;

/// What a stem is called: its source's name without folder and extension.
std::string stem_name(const AudioSource& source);

std::vector<std::string> names_of(const NamedStems& stems);

/// The place of the stem with this key.
std::optional<Index> find_stem(const NamedStems& stems, std::string_view key);

/// Estimates, and the references that may interfere with them.
struct Scenario {
  NamedStems references;
  NamedStems estimates;
  NamedStems baseline;
  bool baseline_is_mixture = false;
  /// Whether it is of one stem and the sum of the others.
  bool is_duet = false;
};

/// Recognises the stems by their names, and makes references for the estimates whose names stand
/// for a sum of stems.
///
/// An accompaniment overlaps the drums and the bass, so it cannot be scored among them. museval
/// scores it and the vocals in a second scenario, whose results replace those of the first. The
/// same goes for all but any other stem, such as `no_drums`.
std::vector<Scenario> split_by_names(Scenario whole);

/// Leaves out the references that have no estimate of their name, as museval does, unless that
/// would leave fewer than two or an estimate unpaired. Returns their names.
std::vector<std::string> drop_unestimated(Scenario& scenario);

}  // namespace stemfill
