#include "restore/repair/options.h"

namespace stemfill {

void declare_options(RepairOptions& options, OptionTable& table) {
  table.choice("find", options.find, kSearchNames, "the damage to repair without a label")
      .by_default("all, or none with `regions`");
}

}  // namespace stemfill
