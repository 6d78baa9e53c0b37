#include <nanobind/stl/filesystem.h>

#include "arrays.h"
#include "keywords.h"
#include "stemfill/io/audio_reader.h"
#include "stemfill/io/stem_folder.h"

namespace stemfill::python {
namespace {

nb::dict read_file(const Path& path, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  std::optional<AudioReader> reader;
  keywords.run_unwatched([&] { reader.emplace(path); });
  const AudioShape& shape = reader->shape();
  const ArraySinks audio(1, shape, /*is_single=*/!reader->needs_double());
  keywords.run_unwatched([&] {
    constexpr Index kBlock = 1 << 14;
    for (Index start = 0; start < shape.length; start += kBlock) {
      audio.sinks().front()->write(reader->read(start, std::min(kBlock, shape.length - start)));
    }
  });
  nb::dict fields;
  fields["audio"] = audio.array();
  fields["rate"] = shape.rate;
  fields["warnings"] = spelt(reader->warnings());
  return fields;
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("read", read_file);
  module.def("list_stems", [](const Path& folder) { return gather_stems({folder}).stems; });
}

}  // namespace stemfill::python
