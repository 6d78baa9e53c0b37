#pragma once

#include "core/options.h"
#include "stemfill/restore/complete/complete.h"

namespace stemfill {

void declare_options(CompleteOptions& options, OptionTable& table);

}  // namespace stemfill
