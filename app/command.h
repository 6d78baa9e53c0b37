#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "arguments.h"
#include "job.h"

namespace stemfill::app {

/// One of the program's commands: it declares its options, calls the library and prints.
class Command {
 public:
  struct About {
    std::string_view name;
    std::string_view summary;  ///< one line, starting with a verb
    std::string_view example;  ///< whole command lines
  };

  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  [[nodiscard]] virtual About about() const = 0;
  virtual void declare(Arguments& arguments) = 0;
  virtual void run(Job& job) = 0;
};

/// Every command, in the order of the help.
std::vector<std::unique_ptr<Command>> all_commands();

/// Shows `visit` every command with all of its options, without running any.
void describe_commands(const std::function<void(const Command::About&, const Arguments&)>& visit);

}  // namespace stemfill::app
