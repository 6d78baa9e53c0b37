#include "restore/repair/options.h"

namespace stemfill {

void declare_options(RepairOptions& options, OptionTable& table) {
  table
      .choice("find", options.find, kSearchNames,
              "the damage to repair without a label; all is clipping and dropouts")
      .by_default("all, or none with `regions`");
  table
      .number("clip_level", "X", options.clip_level,
              "where the recording clipped: in dBFS such as -2, or a sample value such as 0.8")
      .within({-200, 1e10})
      .by_default("found in the recording");
  table.flag("doubtful", options.repairs_doubtful,
             "repair possible dropouts and possible clipping too, which are otherwise only listed");
}

}  // namespace stemfill
