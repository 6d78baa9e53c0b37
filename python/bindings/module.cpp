#include <nanobind/stl/string_view.h>

#include "keywords.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"
#include "stemfill/core/version.h"
#include "stemfill/io/audio.h"

namespace stemfill::python {
namespace {

void raise_error(const std::exception_ptr& thrown, void* type) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  PyErr_SetObject(static_cast<PyObject*>(type), text_of(spelt(error.what())).ptr());
}

}  // namespace
}  // namespace stemfill::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace stemfill::python;
  const nb::exception<stemfill::Error> error(module, "Error", PyExc_ValueError);
  nb::register_exception_translator(raise_error, error.ptr());  // the latest is tried first
  error.attr("__doc__") = "The data or the options are wrong; the message says how.";
  module.attr("VERSION") = std::string_view(stemfill::version());
  module.attr("MAX_CHANNELS") = stemfill::kMaxChannels;
  nb::module_::import_("os").attr("register_at_fork")(nb::arg("before") =
                                                          nb::cpp_function(stemfill::stop_threads));
  bind_options(module);
  bind_data_sets(module);
  bind_files(module);
  bind_stems(module);
  bind_matrices(module);
  bind_repair(module);
  bind_score(module);
  bind_separate(module);
  bind_stft(module);
}
