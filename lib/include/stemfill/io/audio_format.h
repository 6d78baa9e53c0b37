#pragma once

#include <optional>
#include <string_view>

#include "stemfill/core/names.h"
#include "stemfill/io/file.h"

namespace stemfill {

enum class Container { kWav, kFlac, kAiff };
inline constexpr Names<Container, 3> kContainerNames{
    {{"wav", Container::kWav}, {"flac", Container::kFlac}, {"aiff", Container::kAiff}}};

enum class SampleType { kPcm16, kPcm24, kPcm32, kFloat, kDouble };
inline constexpr Names<SampleType, 5> kSampleTypeNames{{{"pcm16", SampleType::kPcm16},
                                                        {"pcm24", SampleType::kPcm24},
                                                        {"pcm32", SampleType::kPcm32},
                                                        {"float", SampleType::kFloat},
                                                        {"double", SampleType::kDouble}}};

constexpr bool is_integer(SampleType type) {
  return type != SampleType::kFloat && type != SampleType::kDouble;
}

/// How audio is written.
struct AudioFormat {
  /// Unset: what the file's extension says, or WAV where we choose the name.
  std::optional<Container> container;
  /// Unset: 32-bit float, 64-bit where the input's samples need it, 24-bit integers in FLAC.
  std::optional<SampleType> samples;

  /// Reads "flac", "pcm16" or "wav:pcm24".
  static AudioFormat parse(std::string_view text);

  /// `folder`/`name` with this format's extension.
  [[nodiscard]] Path path_in(const Path& folder, std::string_view name) const;
  /// The container of a file at `path`. Throws if its extension says something else.
  [[nodiscard]] Container container_for(const Path& path) const;
  /// The sample type of a file at `path`, made from audio that may need 64-bit floats.
  [[nodiscard]] SampleType samples_for(const Path& path, bool needs_double = false) const;
};

}  // namespace stemfill
