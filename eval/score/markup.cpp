#include "score/markup.h"

#include <fmt/ranges.h>

#include <sstream>

namespace stemfill {
namespace {

bool is_control(char letter) {
  return static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
}

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kSpecial = "\\`*_~[]<>|&$!#@{}^";
  std::string safe;
  for (const char letter : text) {
    if (kSpecial.find(letter) != std::string_view::npos) safe += '\\';
    safe += is_control(letter) ? ' ' : letter;
  }
  return safe;
}

std::string latex_letter(char letter) {
  constexpr Names<char, 9> kCommands{{{"textbackslash", '\\'},
                                      {"textasciitilde", '~'},
                                      {"textasciicircum", '^'},
                                      {"textasciigrave", '`'},
                                      {"textquotesingle", '\''},
                                      {"texttt{\"}", '"'},
                                      {"textless", '<'},
                                      {"textgreater", '>'},
                                      {"textbar", '|'}}};
  const auto is_among = [&](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (is_among("\\~^`'\"<>|")) return fmt::format("\\{}{{}}", name_of(kCommands, letter));
  if (is_among("#$%&_{}")) return {'\\', letter};
  // After a row's end these would be its argument.
  if (is_among("[*")) return {'{', letter, '}'};
  return {is_control(letter) ? ' ' : letter};
}

/// pdfLaTeX has Greek letters, as in β-NMF, only in mathematics.
std::string with_greek_as_math(std::string text) {
  constexpr std::string_view kLetters = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ";
  std::istringstream names(
      "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
      "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega");
  std::string name;
  for (std::size_t first = 0; names >> name; first += 2) {
    const std::string_view letter = kLetters.substr(first, 2);
    for (auto place = text.find(letter); place != std::string::npos; place = text.find(letter)) {
      text.replace(place, letter.size(), fmt::format("$\\{}$", name));
    }
  }
  return text;
}

std::string latex_text(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '-' && safe.ends_with('-')) safe += "{}";  // not a dash
    safe += latex_letter(letter);
  }
  return with_greek_as_math(safe);
}

std::string latex_number(std::string_view text) {
  std::string set;
  for (const char letter : text) {
    set += letter == '-' || letter == '<' ? std::string{'$', letter, '$'} : std::string{letter};
  }
  return set;
}

/// Each row's cells with `separator` between them. The header and the names pass through `name`.
std::vector<std::string> marked_rows(const ScoreTable& table, std::string_view separator,
                                     const auto& name, const auto& number) {
  std::vector<std::string> lines;
  for (std::vector<std::string> cells : table.rows) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool is_name = lines.empty() || column < table.name_columns;
      cells[column] = is_name ? name(cells[column]) : number(cells[column]);
    }
    lines.push_back(fmt::to_string(fmt::join(cells, separator)));
  }
  return lines;
}

}  // namespace

std::string markdown(const ScoreTable& table) {
  std::vector<std::string> lines =
      marked_rows(table, " | ", markdown_text, [](const std::string& number) { return number; });
  std::vector<std::string_view> alignments(table.name_columns, ":--");
  alignments.resize(table.rows.front().size(), "--:");
  lines.insert(lines.begin() + 1, fmt::to_string(fmt::join(alignments, " | ")));
  return fmt::format("{}\n\n| {} |\n", markdown_text(table.title), fmt::join(lines, " |\n| "));
}

std::string latex(const ScoreTable& table) {
  const std::vector<std::string> lines = marked_rows(table, " & ", latex_text, latex_number);
  std::string alignments(table.name_columns, 'l');
  alignments.resize(table.rows.front().size(), 'r');
  constexpr std::size_t kRowsOnPage = 48;  // of the class article, at this size
  std::vector<std::string> pages;
  for (auto rows = std::span(lines).subspan(1); !rows.empty();) {
    const auto page = rows.first(std::min(rows.size(), kRowsOnPage));
    rows = rows.subspan(page.size());
    pages.push_back(fmt::format(R"(\begin{{table}}
\centering\footnotesize\setlength{{\tabcolsep}}{{3pt}}
\caption{{{}{}}}
\begin{{tabular}}{{{}}}
\hline
{} \\
\hline
{} \\
\hline
\end{{tabular}}
\end{{table}}
)",
                                latex_text(table.title), pages.empty() ? "" : " (continued)",
                                alignments, lines.front(), fmt::join(page, " \\\\\n")));
  }
  return fmt::to_string(fmt::join(pages, "\n"));
}

}  // namespace stemfill
