#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.h"
#include "console.h"
#include "stemfill/io/audio_outputs.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill::app {

/// One run of a command: the options that all commands share, and its inputs and outputs.
class Job {
 public:
  Job(Console& terminal, std::vector<std::string> command_line)
      : console(terminal), words(std::move(command_line)) {}
  /// One item of `batch`.
  Job(Console& own, Job& batch)
      : console(own),
        words(batch.words),
        force(batch.force),
        outputs_(std::in_place, force, &batch.outputs()) {}

  Console& console;
  /// The command line, from the command's name on.
  const std::vector<std::string> words;
  std::optional<int> threads;
  bool force = false;

  void declare(Arguments& arguments);

  /// Opens inputs, shows their warnings and protects them from being replaced.
  AudioReaders open(const std::vector<Path>& paths);
  std::unique_ptr<AudioReader> open(const Path& path);
  /// Opens the stems. Their mixture is only protected.
  AudioReaders open_stems(const StemFiles& files);

  /// Files made here appear when the command returns, and vanish if it throws.
  Outputs& outputs();

 private:
  std::optional<Outputs> outputs_;
};

}  // namespace stemfill::app
