#pragma once

#include "core/options.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

void declare_options(SeparationOptions& options, OptionTable& table);

}  // namespace stemfill
