// Any text is refused with an Error, or read as valid labels that survive being written and read.
//
// Sources: lib/io/labels.cpp lib/io/table/cell.cpp lib/io/table/records.cpp

#include "stemfill/io/labels.h"

#include <cmath>
#include <cstdlib>

#include "stemfill/core/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  std::vector<stemfill::Label> labels;
  try {
    labels = stemfill::parse_labels({bytes, size}, "input");
  } catch (const stemfill::Error&) {
    return 0;
  }
  const auto again = stemfill::parse_labels(stemfill::format_labels(labels), "output");
  if (again.size() != labels.size()) std::abort();
  for (std::size_t n = 0; n < labels.size(); ++n) {
    const auto& [start, end, text, band] = labels[n];
    if (!std::isfinite(start) || !std::isfinite(end) || end < start) std::abort();
    if (band && !(0 <= band->low && band->low <= band->high)) std::abort();
    if (std::abs(again[n].start - start) > 1e-6 || std::abs(again[n].end - end) > 1e-6)
      std::abort();
    if (again[n].band.has_value() != band.has_value()) std::abort();
  }
  return 0;
}
