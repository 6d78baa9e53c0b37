#pragma once

#include <string_view>

namespace stemfill {

/// MAJOR.MINOR.PATCH of the library that is linked.
std::string_view version();

}  // namespace stemfill
