#include "score/stem_names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "stemfill/core/names.h"

namespace stemfill {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kNo = "no";
constexpr Names<std::string_view, 17> kSynonyms{{{"vocal", "vocals"},
                                                 {"vox", "vocals"},
                                                 {"voice", "vocals"},
                                                 {"acapella", "vocals"},
                                                 {"drum", "drums"},
                                                 {"others", "other"},
                                                 {"non", kNo},
                                                 {"without", kNo},
                                                 {"minus", kNo},
                                                 {"accompaniment", "no vocals"},
                                                 {"instrumental", "no vocals"},
                                                 {"instruments", "no vocals"},
                                                 {"instrum", "no vocals"},
                                                 {"inst", "no vocals"},
                                                 {"drumless", "no drums"},
                                                 {"karaoke", "no vocals"},
                                                 {"novocals", "no vocals"}}};

bool is_in_word(unsigned char byte) { return std::isalnum(byte) != 0 || byte >= 0x80; }

Words words_of(std::string_view text) {
  Words words;
  for (const auto* end = text.begin(); end != text.end();) {
    const auto* start = std::find_if(end, text.end(), is_in_word);
    end = std::find_if_not(start, text.end(), is_in_word);
    const std::string word = lower_case({start, end});
    const auto* synonym = std::ranges::find(kSynonyms, word, &Named<std::string_view>::name);
    if (synonym != kSynonyms.end()) {
      std::ranges::move(words_of(synonym->value), std::back_inserter(words));
    } else if (!word.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

std::string joined(const Words& words) { return fmt::to_string(fmt::join(words, " ")); }

/// The words of each name, less those that all begin or end with, such as a song's title.
std::vector<Words> own_words(const Words& names) {
  std::vector<Words> all;
  std::ranges::transform(names, std::back_inserter(all), words_of);
  const auto all_share = [&](const auto& word_of) {
    return all.size() > 1 && std::ranges::all_of(all, [&](const Words& words) {
             return words.size() > 1 && word_of(words) == word_of(all.front());
           });
  };
  const auto is_negated = [](const Words& words) {
    return words.size() > 1 && words[words.size() - 2] == kNo;
  };
  while (all_share([](const Words& words) { return words.front(); }) && all[0][0] != kNo) {
    for (Words& words : all) words.erase(words.begin());
  }
  while (all_share([](const Words& words) { return words.back(); }) &&
         std::ranges::none_of(all, is_negated)) {
    for (Words& words : all) words.pop_back();
  }
  return all;
}

/// Names such as "s1" and "2" only count the stems, in an order that a separator cannot know.
bool is_telling(const std::string& key) {
  return key.size() > 2 && key.find_first_of("0123456789") == std::string::npos;
}

/// The key that ends last in `words`, and of two such the longer; or an empty one.
std::string last_key_in(const Words& words, const Words& keys) {
  for (auto end = words.end(); end != words.begin(); --end) {
    for (auto start = words.begin(); start != end; ++start) {
      std::string phrase = joined({start, end});
      if (is_telling(phrase) && std::ranges::count(keys, phrase) > 0) return phrase;
    }
  }
  return "";
}

std::string key_in_brackets(std::string_view name, const Words& keys) {
  for (auto open = name.find_last_of("(["); open != std::string_view::npos;
       open = name.find_last_of("([")) {
    const std::string_view tail = name.substr(open);
    std::string key = last_key_in(words_of(tail.substr(0, tail.find_first_of(")]"))), keys);
    if (!key.empty()) return key;
    name = name.substr(0, open);
  }
  return "";
}

Words keys_for_estimates(const Words& references) {
  Words keys = references;
  std::ranges::transform(references, std::back_inserter(keys), all_but);
  keys.emplace_back("rest");
  return keys;
}

}  // namespace

std::string all_but(std::string_view key) { return fmt::format("{} {}", kNo, key); }

Words reference_keys(const Words& names) {
  Words guesses;
  std::ranges::transform(own_words(names), std::back_inserter(guesses), joined);
  Words keys = guesses;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    // No words hold a slash.
    if (keys[i].empty() || std::ranges::count(guesses, keys[i]) > 1) keys[i] = "/" + names[i];
  }
  return keys;
}

Words estimate_keys(const Words& names, const Words& reference_names) {
  const Words references = reference_keys(reference_names);
  const Words known = keys_for_estimates(references);

  const std::vector<Words> words = own_words(names);
  Words keys(names.size());
  Words guesses;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto twin = std::ranges::find(reference_names, lower_case(names[i]), lower_case);
    if (twin != reference_names.end()) keys[i] = references[twin - reference_names.begin()];
    guesses.push_back(keys[i].empty() ? key_in_brackets(names[i], known) : keys[i]);
  }
  const Words bracketed = guesses;
  for (std::size_t i = 0; i < names.size(); ++i) {
    // What several have in brackets is part of the title.
    const bool is_open = bracketed[i].empty() || std::ranges::count(bracketed, bracketed[i]) > 1;
    if (is_open && keys[i].empty()) guesses[i] = last_key_in(words[i], known);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(guesses, guesses[i]) == 1) keys[i] = guesses[i];
  }
  return keys;
}

bool may_be_of_title(const std::string& name, const std::string& key) {
  return !(" " + joined(words_of(name))).ends_with(" " + key) &&
         key_in_brackets(name, {key}).empty();
}

std::string stated_key(const std::string& name, const Words& reference_names) {
  const Words known = keys_for_estimates(reference_keys(reference_names));
  std::string key = key_in_brackets(name, known);
  if (key.empty()) key = last_key_in(words_of(name), known);
  return may_be_of_title(name, key) ? "" : key;
}

bool are_only_numbered(const Words& names) {
  const auto without_digits = [](const std::string& name) {
    std::string letters = lower_case(name);
    std::erase_if(letters, [](unsigned char byte) { return std::isdigit(byte) != 0; });
    return letters;
  };
  return names.size() > 1 &&
         std::ranges::count(names, without_digits(names[0]), without_digits) == std::ssize(names);
}

bool is_mixture_key(std::string_view key) {
  return key == "mix" || key == "mixture" || key == "linear mixture";
}

std::string sum_name(const std::string& name, const std::string& key) {
  if (joined(words_of(name)) == key) return name;
  std::string plain = common_name(key);
  std::ranges::replace(plain, ' ', '_');
  return plain;
}

std::string without_title(const std::string& name, const std::string& title) {
  const bool is_number = title.find_first_not_of("0123456789") == std::string::npos;
  if (is_number || !lower_case(name).starts_with(lower_case(title))) return name;
  const auto after = name.begin() + std::ssize(title);
  const auto start = std::find_if(after, name.end(), is_in_word);
  if (start == after || start == name.end()) return name;
  return {start, std::find_if(name.rbegin(), name.rend(), is_in_word).base()};
}

std::string common_name(std::string_view name) {
  return joined(words_of(name)) == all_but("vocals") ? "accompaniment" : lower_case(name);
}

}  // namespace stemfill
