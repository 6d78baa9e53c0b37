#pragma once

#include <optional>
#include <string>

#include "stemfill/io/file.h"
#include "stemfill/separate/separation.h"

namespace stemfill::app {

/// A value of separate's --example.
struct ExampleFile {
  std::string name;
  Path path;
  std::optional<TimeRange> range{};  ///< of the mixture, in place of a file
};

/// Reads NAME=FILE, NAME=START-END, or a FILE that gives the stem its own name. Text that names an
/// existing file is always taken for that file. Throws a UsageError.
ExampleFile parse_example(const std::string& text);

}  // namespace stemfill::app
