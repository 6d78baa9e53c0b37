#include "command.h"

namespace stemfill::app {

// Each is defined in the file of its name.
std::unique_ptr<Command> make_score_command();
std::unique_ptr<Command> make_mask_command();
std::unique_ptr<Command> make_matrix_command();

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_score_command());
  commands.push_back(make_mask_command());
  commands.push_back(make_matrix_command());
  return commands;
}

}  // namespace stemfill::app
