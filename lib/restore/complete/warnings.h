#pragma once

#include "stemfill/restore/complete/complete.h"

namespace stemfill {

/// Adds to the summary's warnings why audio passed through unchanged, if any did.
void explain_unchanged(const CompleteInputs& inputs, CompleteSummary& summary);

}  // namespace stemfill
