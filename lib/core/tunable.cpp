#include "core/tunable.h"

namespace stemfill {

// Alone in its object file, so that the linker leaves it out where a program has its own.
double tuned_value(const TunedConstant& constant) noexcept { return constant.value; }

}  // namespace stemfill
