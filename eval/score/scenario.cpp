#include "score/scenario.h"

#include <algorithm>
#include <set>

#include "score/stem_names.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill {
namespace {

void recognise_stems(Scenario& scenario) {
  const auto names_of = [](const NamedStems& stems) {
    std::vector<std::string> names;
    for (const NamedStem& stem : stems) names.push_back(stem.name);
    return names;
  };
  const auto assign = [](NamedStems& stems, const std::vector<std::string>& keys) {
    for (std::size_t place = 0; place < keys.size(); ++place) stems[place].key = keys[place];
  };
  const std::vector<std::string> references = names_of(scenario.references);
  assign(scenario.references, reference_keys(references));
  assign(scenario.estimates, estimate_keys(names_of(scenario.estimates), references));
  if (scenario.baseline_is_mixture) return;
  assign(scenario.baseline, estimate_keys(names_of(scenario.baseline), references));
}

/// Removes the stems that satisfy `wanted` and returns them.
NamedStems take_stems(NamedStems& stems, const auto& wanted) {
  NamedStems taken;
  std::ranges::copy_if(stems, std::back_inserter(taken), wanted);
  std::erase_if(stems, wanted);
  return taken;
}

NamedStem sum_of_stems(const NamedStems& stems, const NamedStem& estimate) {
  NamedStem sum = stems.front();
  sum.name = sum_name(estimate.name, estimate.key);
  sum.key = estimate.key;
  for (const NamedStem& stem : std::span(stems).subspan(1)) {
    sum.audio = sum.audio.plus(stem.audio);
    sum.inputs.push_back(stem.inputs.front());
  }
  return sum;
}

Index count_named_in(const NamedStems& stems, const NamedStems& others) {
  return std::ranges::count_if(
      stems, [&](const NamedStem& stem) { return find_stem(others, stem.key).has_value(); });
}

NamedStems take_unestimated(Scenario& scenario) {
  return take_stems(scenario.references, [&](const NamedStem& reference) {
    return !find_stem(scenario.estimates, reference.key);
  });
}

void gather_rest(Scenario& scenario) {
  const Index named = count_named_in(scenario.estimates, scenario.references);
  const auto rest = find_stem(scenario.estimates, "rest");
  if (rest && !find_stem(scenario.references, "rest") &&
      named == std::ssize(scenario.estimates) - 1 && std::ssize(scenario.references) > named + 1) {
    scenario.references.push_back(
        sum_of_stems(take_unestimated(scenario), scenario.estimates[*rest]));
  }
}

/// Copies of the stem with this key and of the one that stands for all the others.
NamedStems duet_in(const NamedStems& stems, const std::string& key) {
  NamedStems duet;
  for (const std::string& wanted : {key, all_but(key)}) {
    if (const auto place = find_stem(stems, wanted)) duet.push_back(stems[*place]);
  }
  return duet;
}

Scenario duet_of(const Scenario& whole, NamedStems parts, const std::string& key) {
  Scenario duet{duet_in(whole.references, key), duet_in(whole.estimates, key),
                whole.baseline_is_mixture ? whole.baseline : duet_in(whole.baseline, key),
                whole.baseline_is_mixture, true};
  parts.erase(parts.begin() + *find_stem(parts, key));
  if (duet.references.size() == 1)
    duet.references.push_back(sum_of_stems(parts, duet.estimates.back()));
  return duet;
}

}  // namespace

std::string stem_name(const AudioSource& source) {
  const Path path = source.name();
  return has_audio_extension(path) ? path.stem().string() : source.name();
}

std::optional<Index> find_stem(const NamedStems& stems, std::string_view key) {
  const auto found = std::ranges::find(stems, key, &NamedStem::key);
  if (found == stems.end()) return {};
  return found - stems.begin();
}

std::vector<Scenario> split_by_names(Scenario whole) {
  recognise_stems(whole);
  gather_rest(whole);
  std::set<std::string> sums;
  for (const NamedStem& stem : whole.references) sums.insert(all_but(stem.key));
  const auto is_sum = [&](const NamedStem& stem) { return sums.contains(stem.key); };
  NamedStems parts = whole.references;
  std::erase_if(parts, is_sum);
  if (parts.size() < 2) return {whole};

  std::vector<Scenario> scenarios;
  std::size_t in_duets = 0;
  for (const NamedStem& part : parts) {
    if (!find_stem(whole.estimates, all_but(part.key))) continue;
    in_duets += scenarios.emplace_back(duet_of(whole, parts, part.key)).estimates.size();
  }
  if (in_duets == whole.estimates.size()) return scenarios;
  // Beside several instruments, a reference of the accompaniment is their sum and no further stem.
  if (scenarios.empty() && parts.size() == 2) return {whole};
  for (NamedStems* stems : {&whole.references, &whole.estimates, &whole.baseline}) {
    std::erase_if(*stems, is_sum);
  }
  scenarios.insert(scenarios.begin(), whole);
  return scenarios;
}

std::vector<std::string> drop_unestimated(Scenario& scenario) {
  const Index named = count_named_in(scenario.estimates, scenario.references);
  std::vector<std::string> names;
  if (named < 2 || named < std::ssize(scenario.estimates)) return names;
  for (const NamedStem& stem : take_unestimated(scenario)) names.push_back(stem.name);
  return names;
}

}  // namespace stemfill
