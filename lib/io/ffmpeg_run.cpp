#include "io/ffmpeg_run.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "stemfill/core/error.h"

#ifndef __GLIBC__
extern char** environ;  // POSIX leaves its declaration to the program
#endif

namespace stemfill {
namespace {

constexpr const char* kSelfContainedFormats =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,loas,matroska,mlp,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,mxf,nistsphere,ogg,oma,rm,shn,tak,truehd,tta,voc,w64,wav,wv";

}  // namespace

FfmpegRun run_ffmpeg_on(const Path& path, std::vector<std::string> words,
                        const std::vector<std::string>& more, const std::optional<File>& frames) {
  words.insert(words.end(),
               {"-hide_banner", "-protocol_whitelist", "file", "-format_whitelist",
                kSelfContainedFormats, "-i", frames ? "file:/dev/stdin" : "file:" + path.string()});
  words.insert(words.end(), more.begin(), more.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  FfmpegRun run;
  const File log = File::scratch();
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, run.output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, log.descriptor(), STDERR_FILENO);
  if (frames) {
    posix_spawn_file_actions_adddup2(&streams, frames->descriptor(), STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &streams, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) {
    throw Error(
        "{} is neither PCM nor FLAC, so it needs FFmpeg, but {} cannot be run ({}); install "
        "the package ffmpeg",
        path.string(), words[0], std::generic_category().message(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  run.has_failed = status != 0;
  run.log = log.read_all();
  return run;
}

std::string first_error(const std::string& log) {
  constexpr std::size_t kLevelBytes = 8;
  const std::size_t at = std::min(log.find("[error] "), log.find("[fatal] "));
  if (at == std::string::npos) return {};
  return log.substr(0, log.find('\n', at)).substr(at + kLevelBytes);
}

}  // namespace stemfill
