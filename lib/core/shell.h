#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace stemfill {

/// `word` as it is typed into a POSIX shell: in quotes, unless nothing in it is special.
inline std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace stemfill
