#include "stemfill/io/audio_format.h"

#include "stemfill/io/stem_folder.h"

namespace stemfill {

AudioFormat AudioFormat::parse(std::string_view text) {
  AudioFormat format;
  const std::size_t colon = text.find_first_of(":-");
  if (colon != std::string_view::npos) {
    format.container = value_of(kContainerNames, text.substr(0, colon), "format's container");
    format.samples = value_of(kSampleTypeNames, text.substr(colon + 1), "format's sample type");
  } else if (std::ranges::count(kContainerNames, lower_case(text), &Named<Container>::name) > 0) {
    format.container = value_of(kContainerNames, text, "format");
  } else {
    format.samples = value_of(kSampleTypeNames, text, "format (wav, flac, aiff or a sample type)");
  }
  return format;
}

Path AudioFormat::path_in(const Path& folder, std::string_view name) const {
  return folder /
         fmt::format("{}.{}", name, name_of(kContainerNames, container.value_or(Container::kWav)));
}

Container AudioFormat::container_for(const Path& path) const {
  if (!has_audio_extension(path)) return container.value_or(Container::kWav);
  std::string extension = lower_case(path.extension().string().substr(1));
  if (extension == "aif") extension = "aiff";
  if (extension == "wave" || extension == "bwf") extension = "wav";
  const Container named = value_of(kContainerNames, extension, "the output's extension");
  if (container && container != named) {
    throw UsageError("format is {}, but the output is named {}; change one of them",
                     name_of(kContainerNames, *container), path.string());
  }
  return named;
}

SampleType AudioFormat::samples_for(const Path& path, bool needs_double) const {
  if (samples) return *samples;
  if (container_for(path) == Container::kFlac) return SampleType::kPcm24;
  return needs_double ? SampleType::kDouble : SampleType::kFloat;
}

}  // namespace stemfill
