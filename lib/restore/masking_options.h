#pragma once

#include "core/options.h"
#include "stemfill/restore/ideal_masking.h"

namespace stemfill {

void declare_options(MaskingOptions& options, OptionTable& table);

}  // namespace stemfill
