// The tuner's way into the program. The environment variable named after a constant overrides it,
// and with STEMFILL_LIST_CONSTANTS set each is printed: name, value, low, high, whether it is
// whole.

#include "core/tunable.h"

#include <cstdio>
#include <cstdlib>
#include <string>

namespace stemfill {

// NOLINTBEGIN(concurrency-mt-unsafe): constants are set before main() starts any thread
double tuned_value(const TunedConstant& constant) noexcept {
  const std::string name(constant.name);
  if (std::getenv("STEMFILL_LIST_CONSTANTS") != nullptr) {
    std::printf("%s %.7g %.7g %.7g %d\n", name.c_str(), constant.value, constant.low, constant.high,
                static_cast<int>(constant.is_whole));
  }
  const char* text = std::getenv(name.c_str());
  return text != nullptr ? std::strtod(text, nullptr) : constant.value;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace stemfill
