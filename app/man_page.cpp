#include "command.h"
#include "manual.h"
#include "stemfill/core/version.h"

namespace stemfill::app {
namespace {

// Text that roff neither takes for a request nor sets with typographic quotes and hyphens.
std::string roff(std::string_view text) {
  std::string escaped = R"(\&)";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += R"(\e)";
        break;
      case '-':
        escaped += R"(\-)";
        break;
      case '\'':
        escaped += R"(\(aq)";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string man_section(const Command::About& about, const Arguments& arguments) {
  std::string text = fmt::format(".SS stemfill {} {}\n{}.\n.IP\n.EX\n{}\n.EE\n", about.name,
                                 roff(arguments.usage()), roff(about.summary), roff(about.example));
  std::string research;
  for (const Option& option : arguments.options()) {
    (option.is_research ? research : text) +=
        fmt::format(".TP\n.B {}\n{}\n", roff(synopsis(option)), roff(arguments.describe(option)));
  }
  return research.empty() ? text : text + ".PP\nFor research:\n" + research;
}

}  // namespace

std::string man_page() {
  std::string commands;
  describe_commands([&](const Command::About& about, const Arguments& arguments) {
    commands += man_section(about, arguments);
  });
  return fmt::format(R"(.TH STEMFILL 1 "" "stemfill {}" "User Commands"
.ad l
.nh
.SH NAME
stemfill \- complete, separate, repair and score sound with something missing
.SH SYNOPSIS
.B stemfill
.I COMMAND
.RI [ arguments ]
.br
.B stemfill
.BR \-\-help " | " \-\-version " | " \-\-man\-page " | " "\-\-completion bash" | zsh
.SH DESCRIPTION
Results go to standard output; progress and warnings go to standard error.
Outputs appear whole or not at all.
A file that exists is replaced only with
.BR \-\-force ,
and an input never is.
.SH COMMANDS
{}.SH EXIT STATUS
0 on success, 2 on wrong usage, 1 on any other failure.
.SH SEE ALSO
The full manual, in
.I share/doc/stemfill/docs
below the installation prefix.
)",
                     version(), commands);
}

}  // namespace stemfill::app
