#include "job.h"

namespace stemfill::app {

void Job::declare(Arguments& arguments) {
  declare_threads(threads, arguments);
  arguments.flag("force", force, "replace outputs that exist; an input is never replaced");
  arguments.flag("quiet", console.quiet, "print only results, warnings and errors");
}

AudioReaders Job::open(const std::vector<Path>& paths) {
  AudioReaders readers = open_audio(paths);
  for (const auto& reader : readers) {
    outputs().protect(reader->path());
    console.warn(reader->warnings());
  }
  return readers;
}

std::unique_ptr<AudioReader> Job::open(const Path& path) {
  return std::move(open(std::vector{path}).front());
}

AudioReaders Job::open_stems(const StemFiles& files) {
  if (files.mixture) outputs().protect(*files.mixture);
  return open(files.stems);
}

Outputs& Job::outputs() {
  if (outputs_) return *outputs_;
  Console::catch_signals();
  return outputs_.emplace(force);
}

}  // namespace stemfill::app
