#pragma once

#include "core/options.h"
#include "stemfill/eval/score/score.h"

namespace stemfill {

void declare_options(ScoreOptions& options, OptionTable& table);

}  // namespace stemfill
