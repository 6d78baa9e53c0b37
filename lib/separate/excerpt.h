#pragma once

#include <memory>
#include <string>

#include "stemfill/separate/separation.h"

namespace stemfill {

/// The `range` of `whole`, which must outlive the result. Throws if it holds no sample, with the
/// example's `name` in the message.
std::unique_ptr<AudioSource> excerpt_of(const AudioSource& whole, TimeRange range,
                                        const std::string& name);

}  // namespace stemfill
