#pragma once

// Options that mean the same in every command that has them.

#include "arguments.h"
#include "stemfill/io/audio_format.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill::app {

/// --window, --symmetric, --window-size, --hop and --offset. `defaults` says what applies without
/// them, such as "default: blackman, about 93 ms, half overlap".
void declare_stft(Arguments& arguments, StftOptions& stft, std::string_view defaults);

/// --format.
void declare_format(Arguments& arguments, AudioFormat& format);

}  // namespace stemfill::app
