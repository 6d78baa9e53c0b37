#pragma once

// Which stem a file's name stands for.

#include <string>
#include <string_view>
#include <vector>

namespace stemfill {

/// The key of all stems but one, such as "no vocals".
std::string all_but(std::string_view key);

/// A key for each reference: the words that set its name apart from the others', in lower case and
/// with one word for synonyms. "Song - Vox" beside "Song - Instrumental" gives "vocals" and
/// "no vocals". Different names get different keys.
std::vector<std::string> reference_keys(const std::vector<std::string>& names);

/// For each estimate, the key of the reference with its name, or else of the one whose words it
/// holds, or all_but() that, or "rest". Words in brackets count first, as in "Bass Song_(Vocals)".
/// An estimate that is not recognised, or claims the same key as another, gets an empty one.
std::vector<std::string> estimate_keys(const std::vector<std::string>& names,
                                       const std::vector<std::string>& reference_names);

/// Whether `key` neither ends the name nor stands in brackets, as "bass" in "Bass Song - take 2".
bool may_be_of_title(const std::string& name, const std::string& key);

/// The key that stands in brackets in an estimate's name, or else ends it; or an empty one.
std::string stated_key(const std::string& name, const std::vector<std::string>& reference_names);

/// Whether the names differ only in their numbers, as "s1" and "s2" do.
bool are_only_numbered(const std::vector<std::string>& names);

/// Whether a reference with this key is the sum of the stems, and not one of them.
bool is_mixture_key(std::string_view key);

/// What to call the sum of references that the estimate of this name and key stands for.
std::string sum_name(const std::string& name, const std::string& key);

/// A stem's name less its track's, if it begins with that: "violin" for "01-Chorale-violin".
std::string without_title(const std::string& name, const std::string& title);

/// One spelling for a stem in all tracks and systems: lower case, and "accompaniment" for its
/// synonyms.
std::string common_name(std::string_view name);

}  // namespace stemfill
