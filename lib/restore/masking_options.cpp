#include "restore/masking_options.h"

#include "spectral/options.h"

namespace stemfill {

void declare_options(MaskingOptions& options, OptionTable& table) {
  table.flag("soft", options.soft, "oracle Wiener masks instead of binary ones");
  declare_options(options.stft, table, {.size = "the power of two nearest 93 ms"});
}

}  // namespace stemfill
