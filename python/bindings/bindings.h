#pragma once

// Each function of stemfill._core takes checked arrays and the keyword arguments of the Python
// function that calls it, and returns the fields of that function's result.

#include <nanobind/nanobind.h>

namespace stemfill::python {

namespace nb = nanobind;

/// OPTIONS: for each Python function, the rows of its table.
void bind_options(nb::module_& module);
void bind_data_sets(nb::module_& module);
void bind_files(nb::module_& module);
void bind_stems(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_repair(nb::module_& module);
void bind_score(nb::module_& module);
void bind_separate(nb::module_& module);
void bind_stft(nb::module_& module);

}  // namespace stemfill::python
