#pragma once

namespace stemfill {

constexpr double kMegabyte = 1 << 20;

/// The bytes that this process may use: the machine's memory, or less under `ulimit` or in a
/// container. It is for refusing a request at once, and no promise that the memory is free.
double available_memory();

}  // namespace stemfill
