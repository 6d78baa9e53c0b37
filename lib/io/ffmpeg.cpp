#include "io/ffmpeg.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>

#include "core/shell.h"
#include "io/file_map.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kSelfContainedFormats =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,loas,matroska,mlp,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,mxf,nistsphere,ogg,oma,rm,shn,tak,truehd,tta,voc,w64,wav,wv";

struct ProgramRun {
  File output = File::scratch();
  std::string log{};
  bool has_failed = false;
};

// Runs `words`, the options that open `path` or a `range` of it, and `more`.
ProgramRun run_on(const Path& path, Words words, const Words& more, const std::string& range = "") {
  words.insert(words.end(),
               {"-hide_banner", "-protocol_whitelist", "file,subfile", "-format_whitelist",
                kSelfContainedFormats, "-i", range + "file:" + path.string()});
  words.insert(words.end(), more.begin(), more.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  ProgramRun run;
  const File log = File::scratch();
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, run.output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, log.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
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

// The first error in a log that has levels, without its source; or nothing.
std::string first_error(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    for (const std::string_view level : {"[error] ", "[fatal] "}) {
      if (const std::size_t at = line.find(level); at != std::string::npos) {
        return line.substr(at + level.size());
      }
    }
  }
  return {};
}

// Line by line, since old tags are in other encodings than the file's name.
nlohmann::json parse_probe(const File& output) {
  std::istringstream lines(output.read_all());
  std::string text;
  for (std::string line; std::getline(lines, line);) text += as_utf8(line);
  return nlohmann::json::parse(text);
}

// ffprobe writes most numbers as text, and leaves out what it does not know.
double number_in(const nlohmann::json& object, const char* key) {
  return std::strtod(object.value(key, "0").c_str(), nullptr);
}

nlohmann::json tags_in(const nlohmann::json& object) {
  return object.value("tags", nlohmann::json::object());
}

Description description_in(const nlohmann::json& probe, const nlohmann::json& stream) {
  Description description;
  for (const nlohmann::json& tags : {tags_in(probe.at("format")), tags_in(stream)}) {
    for (const auto& [key, value] : tags.items()) {
      if (value != "und") description.add_tag(key, value.get<std::string>());  // "undetermined"
    }
  }
  for (const auto& chapter : probe.value("chapters", nlohmann::json::array())) {
    const auto sample = [&](const char* key) {
      return std::llround(number_in(chapter, key) * number_in(stream, "sample_rate"));
    };
    description.markers.push_back({sample("start_time"), sample("end_time") - sample("start_time"),
                                   tags_in(chapter).value("title", "")});
  }
  return description;
}

}  // namespace

FfmpegTrack::FfmpegTrack(Path path, int track) : path_(std::move(path)), track_(track) {
  const ProgramRun run = run_on(
      path_, {"ffprobe", "-v", "level+warning"},
      {"-of", "json=string_validation=ignore", "-show_format", "-show_streams", "-show_chapters"});
  if (run.log.find("not on whitelist") != std::string::npos) {
    throw Error("{} is a playlist, a picture or a rare format, and is not read", path_.string());
  }
  if (run.has_failed) {
    const std::string error = first_error(run.log);  // there is none if ffprobe could not load
    throw Error("cannot read {} as audio (FFmpeg: {})", path_.string(),
                error.empty() ? run.log.substr(0, run.log.find('\n')) : error);
  }
  const auto probe = parse_probe(run.output);
  nlohmann::json stream;
  std::vector<Picture> pictures;
  for (const auto& other : probe.at("streams")) {
    if (other.value("codec_type", "") == "audio" && track_count_++ == track) stream = other;
    if (other.at("disposition").value("attached_pic", 0) == 0) continue;
    const std::string codec = other.value("codec_name", "");
    pictures.push_back({.mime_type = "image/" + (codec == "mjpeg" ? "jpeg" : codec)});
    picture_streams_.push_back(other.at("index"));
  }
  if (stream.is_null()) throw Error("{} has {} audio track(s)", path_.string(), track_count_);
  description_ = description_in(probe, stream);
  description_.pictures = pictures;

  const std::string format = probe.at("format").at("format_name");
  has_no_container_ = format == "mp3" || format == "aac";
  if (stream.contains("duration") && run.log.find("Estimating duration") == std::string::npos &&
      format != "asf") {  // which gives every track the duration of the longest
    duration_ = number_in(stream, "duration");
  }
  const std::string type = stream.value("sample_fmt", "");
  const double bits = number_in(stream, "bits_per_raw_sample");
  needs_double_ = type.starts_with("dbl") || (type.starts_with("s32") && (bits == 0 || bits > 24));
}

FfmpegTrack::Decoded FfmpegTrack::decode(const std::vector<std::int64_t>& joins) const {
  if (joins.empty()) return decode_part("");
  const auto part = [&](std::size_t n) {  // an end of 0 is that of the file
    return decode_part(fmt::format("subfile,,start,{},end,{},,:", n > 0 ? joins[n - 1] : 0,
                                   n < joins.size() ? joins[n] : 0));
  };
  const auto header = [](const File& wav) { return wav.read_up_to(0, map_file(wav).sound_start); };
  Decoded whole = part(0);
  const std::string format = header(whole.wav);
  for (std::size_t n = 1; n <= joins.size(); ++n) {
    constexpr std::int64_t kBytesPerCopy = 1 << 20;
    const File next = part(n).wav;
    if (header(next) != format) fail_as_changing();
    for (std::int64_t at = std::ssize(format); at < next.size(); at += kBytesPerCopy) {
      whole.wav.append(next.read_up_to(at, kBytesPerCopy));
    }
  }
  return whole;
}

void FfmpegTrack::fail_as_changing() const {
  throw Error("{} changes its rate or channels part of the way; split it there", path_.string());
}

FfmpegTrack::Decoded FfmpegTrack::decode_part(const std::string& range) const {
  // Left to itself, ffmpeg would guess speaker positions, resample and downmix where the format
  // changes, and take the times that start again after a join for an error.
  ProgramRun run = run_on(
      path_,
      {"ffmpeg", "-v", "level+info", "-nostats", "-threads", "1", "-err_detect", "crccheck",
       "-guess_layout_max", "0", "-reinit_filter", "0"},
      {"-map", fmt::format("0:a:{}", track_), "-map_metadata", "-1", "-map_chapters", "-1", "-af",
       "asetpts=N/SR/TB", "-c:a", needs_double_ ? "pcm_f64le" : "pcm_f32le", "-f", "wav", "pipe:1"},
      range);
  // Errors before this line are about tags, pictures and other tracks.
  const std::size_t opened = run.log.rfind("[info] Stream mapping:");
  const std::string log = run.log.substr(opened == std::string::npos ? 0 : opened);
  const auto mentions = [&](const char* text) { return log.find(text) != std::string::npos; };
  const std::string error = first_error(log);

  Decoded decoded{std::move(run.output)};
  if (mentions("Changing audio frame properties")) fail_as_changing();
  if (mentions("No space left") || mentions("File too large") || mentions("quota exceeded")) {
    throw Error("cannot write {}: it has no room for the sound of {}", decoded.wav.name(),
                path_.string());
  }
  decoded.is_cut_short =
      error.starts_with("File ended prematurely") || error.starts_with("Invalid PCM packet");
  if (!run.has_failed && (error.empty() || decoded.is_cut_short)) return decoded;
  if (run.has_failed || !has_no_container_) {
    throw Error(
        "{} is damaged (FFmpeg: {}); copy it again, or save what is left with: ffmpeg -i {} "
        "-c:a pcm_f32le saved.wav",
        path_.string(), error, shell_word(absolute(path_).string()));
  }
  // Without a container, a tag between two frames cannot be told from damage.
  decoded.warnings.push_back(fmt::format(
      "{} has a join or damage (FFmpeg: {}); a frame of sound may be missing at each such place",
      path_.string(), error));
  return decoded;
}

void FfmpegTrack::describe(Description& description) const {
  if (description.markers.empty()) description.markers = description_.markers;
  if (description.tags.empty()) description.tags = description_.tags;
  if (!description.pictures.empty()) return;
  for (std::size_t n = 0; n < picture_streams_.size(); ++n) {
    const ProgramRun run = run_on(
        path_, {"ffmpeg"},
        {"-map", fmt::format("0:{}", picture_streams_[n]), "-c", "copy", "-f", "data", "pipe:1"});
    if (run.has_failed) {
      description.others.emplace_back("a damaged picture");
    } else {
      description.pictures.emplace_back(description_.pictures[n]).data = run.output.read_all();
    }
  }
}

}  // namespace stemfill
