#pragma once

// The boxes of an MP4, M4A or MOV file: ISO/IEC 14496-12, section 4.2.

#include <string>
#include <string_view>

#include "stemfill/io/file.h"

namespace stemfill {

/// The body of the box at the end of a path of nested ones; empty if there is none.
std::string mp4_box(const File& file, std::initializer_list<std::string_view> path);

/// Whether a second movie follows the first.
bool is_joined_mp4(const File& file);

}  // namespace stemfill
