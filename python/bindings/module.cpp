#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "stemfill/core/error.h"
#include "stemfill/core/version.h"
#include "stemfill/io/audio.h"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace stemfill::python;
  const nb::exception<stemfill::Error> error(module, "Error", PyExc_ValueError);
  error.attr("__doc__") = "The data or the options are wrong; the message says how.";
  module.attr("VERSION") = std::string_view(stemfill::version());
  module.attr("MAX_CHANNELS") = stemfill::kMaxChannels;
  bind_stems(module);
  bind_matrices(module);
  bind_repair(module);
  bind_score(module);
  bind_separate(module);
  bind_stft(module);
}
