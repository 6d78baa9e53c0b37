#include "command.h"

namespace stemfill::app {

// Each is defined in the file of its name.
std::unique_ptr<Command> make_complete_command();
std::unique_ptr<Command> make_separate_command();
std::unique_ptr<Command> make_score_command();
std::unique_ptr<Command> make_mask_command();
std::unique_ptr<Command> make_repair_command();
std::unique_ptr<Command> make_matrix_command();
std::unique_ptr<Command> make_experiment_command();

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_complete_command());
  commands.push_back(make_separate_command());
  commands.push_back(make_score_command());
  commands.push_back(make_mask_command());
  commands.push_back(make_repair_command());
  commands.push_back(make_matrix_command());
  commands.push_back(make_experiment_command());
  return commands;
}

void describe_commands(const std::function<void(const Command::About&, const Arguments&)>& visit) {
  Console console;
  for (const auto& command : all_commands()) {
    Job job(console, {});
    Arguments arguments;
    command->declare(arguments);
    job.declare(arguments);
    visit(command->about(), arguments);
  }
}

}  // namespace stemfill::app
