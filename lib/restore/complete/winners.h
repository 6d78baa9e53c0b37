#pragma once

namespace stemfill {

/// 1 where two arrays of stems' numbers differ, and 0 where they agree. `others` may be one number.
auto differ(const auto& winners, const auto& others) { return (winners - others).abs().min(1); }

}  // namespace stemfill
