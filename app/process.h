#pragma once

namespace stemfill::app {

/// Sets up the allocator, the limit on open files and the signals of failed writes. Call it before
/// any thread starts.
void prepare_process();

}  // namespace stemfill::app
