#pragma once

#include <string>

#include "command.h"

namespace stemfill::app {

std::string program_help();
std::string command_help(const Command::About& about, const Arguments& arguments);

}  // namespace stemfill::app
