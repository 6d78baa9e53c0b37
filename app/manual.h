#pragma once

// The help, the manual page and shell completion, all made from the commands' own declarations.

#include <string>
#include <string_view>

#include "command.h"

namespace stemfill::app {

std::string program_help();
std::string command_help(const Command::About& about, const Arguments& arguments);

/// stemfill(1), in roff.
std::string man_page();

/// The completion script for "bash" or "zsh". Throws a UsageError for any other shell.
std::string completion_script(std::string_view shell);

}  // namespace stemfill::app
