#pragma once

// Runs the programs ffprobe and ffmpeg. Linking their libraries would slow every start of ours.
//
// They run without a shell, and may open only the one local file: playlists, URLs and lists of
// other files are not among the formats that they are allowed.

#include <optional>
#include <string>
#include <vector>

#include "stemfill/io/file.h"

namespace stemfill {

struct FfmpegRun {
  File output = File::scratch();
  std::string log{};
  bool has_failed = false;
};

/// Runs the program and the input options in `words` on `path`, or on `frames` copied from it, with
/// the options in `more` after the input. Throws if the program cannot be started.
FfmpegRun run_ffmpeg_on(const Path& path, std::vector<std::string> words,
                        const std::vector<std::string>& more,
                        const std::optional<File>& frames = {});

/// The first error in a log that has levels, without its source; or nothing.
std::string first_error(const std::string& log);

}  // namespace stemfill
