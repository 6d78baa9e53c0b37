#pragma once

#include "core/options.h"
#include "stemfill/factor/matrix/complete_matrix.h"

namespace stemfill {

void declare_options(MatrixOptions& options, OptionTable& table);

}  // namespace stemfill
