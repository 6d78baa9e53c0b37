#include "stemfill/core/version.h"

namespace stemfill {

std::string_view version() { return STEMFILL_VERSION; }

}  // namespace stemfill
