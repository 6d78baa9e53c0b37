#pragma once

// What is installed beside the program, all made from the commands' own declarations.

#include <string>
#include <string_view>

namespace stemfill::app {

/// stemfill(1), in roff.
std::string man_page();

/// The completion script for "bash" or "zsh". Throws a UsageError for any other shell.
std::string completion_script(std::string_view shell);

}  // namespace stemfill::app
