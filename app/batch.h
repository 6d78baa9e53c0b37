#pragma once

// Several songs or recordings in one run.

#include <functional>
#include <vector>

#include "job.h"

namespace stemfill::app {

struct Item {
  /// A file, or a folder of stems.
  Path input;
  /// A file or a folder; empty if nothing is written.
  Path output;
};

/// Whether `operands` are several, or a folder.
bool is_batch(const std::vector<Path>& operands);

/// The files that are given, and the recordings in the folders. Throws if a folder holds none.
std::vector<Path> gather_recordings(const std::vector<Path>& operands);

/// Throws a UsageError if one of these options, which are about one input, was given.
void refuse_in_batch(std::initializer_list<std::pair<std::string_view, bool>> options);

/// Runs the items side by side, under one progress bar. Each is a job of its own, whose files
/// appear when it is done, and whose messages are printed in the order of the items. One that fails
/// is named and the others go on; then this throws at the end.
void run_batch(Job& job, const std::vector<Item>& items,
               const std::function<void(Job&, const Item&)>& run);

}  // namespace stemfill::app
