#pragma once

// MPEG audio at a bit rate that its headers do not state. FFmpeg cannot decode it, and libsndfile
// stops without an error where one such file ends and the next begins.

#include <cstdint>
#include <string_view>

#include "stemfill/io/file.h"

namespace stemfill {

/// Whether these bytes begin such a frame.
bool is_free_format(std::string_view head);

/// Whether sound follows the frames that the decoder will read, the first of which is at `at`.
bool is_joined_free_format(const File& file, std::int64_t at);

}  // namespace stemfill
