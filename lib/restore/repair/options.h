#pragma once

#include "core/options.h"
#include "stemfill/restore/repair/repair.h"

namespace stemfill {

void declare_options(RepairOptions& options, OptionTable& table);

}  // namespace stemfill
