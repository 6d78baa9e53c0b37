// Any text is refused with an Error, or read as a valid matrix that is written back unchanged.
//
// Sources: lib/io/table/cell.cpp lib/io/table/records.cpp lib/io/table/layout.cpp
// Sources: lib/io/table/text_table.cpp

#include <cstdlib>

#include "io/table/text_table.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  std::optional<stemfill::TextTable> table;
  try {
    table.emplace(std::string(bytes, size), "input");
  } catch (const stemfill::Error&) {
    return 0;
  }
  const Eigen::ArrayXXd& values = table->values();
  if (values.size() == 0 || (values < 0).any() || values.isInf().any()) std::abort();
  if (!values.hasNaN() && table->text_with(values) != std::string_view(bytes, size)) std::abort();

  const Eigen::ArrayXXd filled = values.isNaN().select(0.25, values);
  for (const char separator : {',', '\t'}) {
    if (table->text_with(filled, separator).empty()) std::abort();
  }
  return 0;
}
