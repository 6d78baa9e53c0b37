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
#include "io/bytes.h"
#include "io/metadata/formats.h"
#include "io/stream_map.h"
#include "stemfill/core/error.h"

#ifndef __GLIBC__
extern char** environ;  // POSIX leaves its declaration to the program
#endif

namespace stemfill {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kSelfContainedFormats =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,loas,matroska,mlp,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,mxf,nistsphere,ogg,oma,rm,shn,tak,truehd,tta,voc,w64,wav,wv";

// Times follow from the count of samples, since a container's jitter, drift, and start again after
// a join. Only where they leap over 0.1 s ahead of their greatest lead so far is there a gap, which
// gets silence. The variables are 0: the gaps so far; 1: that lead; 2: this frame's excess over it.
constexpr const char* kGapsAsSilence =
    "asetpts='st(2,if(isnan(T-STARTT),0,max(T-STARTT-N/SR-ld(1),0)));st(1,ld(1)+ld(2));"
    "(N/SR+st(0,ld(0)+gt(ld(2),0.1)*ld(2)))/TB',aresample=async=1";

struct ProgramRun {
  File output = File::scratch();
  std::string log{};
  bool has_failed = false;
};

void append_range(const File& from, std::int64_t start, std::int64_t end, File& to) {
  constexpr std::int64_t kBytesPerCopy = 1 << 20;
  for (; start < end; start += kBytesPerCopy) {
    to.append(from.read_up_to(start, std::min(kBytesPerCopy, end - start)));
  }
}

// Runs `words`, the options that open `path` or else some `frames` of it, and `more`.
ProgramRun run_on(const Path& path, Words words, const Words& more,
                  const std::optional<File>& frames = {}) {
  words.insert(words.end(),
               {"-hide_banner", "-protocol_whitelist", "file", "-format_whitelist",
                kSelfContainedFormats, "-i", frames ? "file:/dev/stdin" : "file:" + path.string()});
  words.insert(words.end(), more.begin(), more.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  ProgramRun run;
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

// ffprobe leaves it out.
void add_mp4_tempo(const File& file, Description& description) {
  const std::string data = mp4_box(file, {"moov", "udta", "meta", "ilst", "tmpo", "data"});
  const std::uint64_t tempo = Fields(data, std::endian::big).skip(8).number(8);
  if (tempo > 0) description.add_tag("BPM", std::to_string(tempo));
}

// ffprobe gives only the first value of each item.
void add_further_mp4_values(const File& file, Description& description) {
  const std::string list = mp4_box(file, {"moov", "udta", "meta", "ilst"});
  const auto next_box = [](Fields& boxes) {
    return Fields(boxes.take(std::max<std::uint64_t>(boxes.number(4), 4) - 4), std::endian::big);
  };
  for (Fields items(list, std::endian::big); !items.empty();) {
    Words values;
    for (Fields boxes = next_box(items).skip(4); !boxes.empty();) {
      Fields box = next_box(boxes);
      const bool is_text = box.take(4) == "data" && box.number(4) == 1;
      if (is_text) values.emplace_back(box.skip(4).rest());
    }
    if (values.size() < 2) continue;
    const std::vector<Tag> known = description.tags;
    if (std::ranges::count(known, values.front(), &Tag::value) != 1) {
      description.others.emplace_back("all but the first value of a tag");
      continue;
    }
    const std::string key = std::ranges::find(known, values.front(), &Tag::value)->key;
    for (const std::string& value : values) description.add_tag(key, value);
  }
}

// ffprobe takes DESCRIPTION for COMMENT, and keeps one of the two.
void add_ogg_remarks(const File& file, Description& description) {
  const auto is_remark = [](const Tag& tag) {
    return tag.key == "COMMENT" || tag.key == "DESCRIPTION";
  };
  Description own;
  read_flac_blocks({{"4", ogg_comments(file)}}, own);
  if (std::ranges::count_if(own.tags, is_remark) < 2) return;
  std::erase_if(description.tags, is_remark);
  std::ranges::copy_if(own.tags, std::back_inserter(description.tags), is_remark);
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
  const File file = File::open(path_);
  add_mp4_tempo(file, description_);
  add_further_mp4_values(file, description_);
  add_ogg_remarks(file, description_);

  const std::string format = probe.at("format").at("format_name");
  is_stream_ = format == "mp3" || format == "aac" || format == "ogg";
  if (stream.contains("duration") && run.log.find("Estimating duration") == std::string::npos &&
      format != "asf") {  // which gives every track the duration of the longest
    duration_ = number_in(stream, "duration");
  }
  const std::string type = stream.value("sample_fmt", "");
  const double bits = number_in(stream, "bits_per_raw_sample");
  needs_double_ = type.starts_with("dbl") || (type.starts_with("s32") && (bits == 0 || bits > 24));
}

FfmpegTrack::Decoded FfmpegTrack::decode(const std::vector<FileMap::Part>& parts) const {
  if (parts.empty()) return decode_part({});
  const auto header = [](const File& wav) { return wav.read_up_to(0, map_file(wav).sound_start); };
  Decoded whole = decode_part(parts.front());
  const std::string format = header(whole.wav);
  for (std::size_t n = 1; n < parts.size(); ++n) {
    const File next = decode_part(parts[n]).wav;
    if (header(next) != format) fail_as_changing();
    append_range(next, std::ssize(format), next.size(), whole.wav);
  }
  return whole;
}

void FfmpegTrack::fail_as_changing() const {
  throw Error("{} changes its rate or channels part of the way; split it there", path_.string());
}

void FfmpegTrack::fail_as_damaged(std::string_view reason) const {
  throw Error(
      "{} is damaged ({}); copy it again, or save what is left with: ffmpeg -i {} -c:a pcm_f32le "
      "saved.wav",
      path_.string(), reason, shell_word(absolute(path_).string()));
}

FfmpegTrack::Decoded FfmpegTrack::decode_part(const FileMap::Part& part) const {
  // Left to itself, ffmpeg would guess speaker positions, compress AC-3's dynamics, resample and
  // downmix where the format changes, and take times that start again for an error.
  Words words{"ffmpeg",         "-v",       "level+info",        "-nostats", "-threads",   "1",
              "-err_detect",    "crccheck", "-guess_layout_max", "0",        "-drc_scale", "0",
              "-reinit_filter", "0"};
  std::optional<File> frames;
  if (!part.runs.empty()) {
    words.insert(words.end(), {"-f", std::string(part.format)});
    frames = File::scratch();
    for (const auto& [start, end] : part.runs) append_range(File::open(path_), start, end, *frames);
  }
  std::string filters = is_stream_ ? "asetpts=N/SR/TB" : kGapsAsSilence;
  if (part.length > 0) words.insert(words.end(), {"-flags2", "+skip_manual"});
  if (part.length > 0) filters += fmt::format(",atrim=end_sample={}", part.length);
  if (part.rate > 0) filters += fmt::format(",aresample={}:filter_size=256", part.rate);
  ProgramRun run = run_on(
      path_, words,
      {"-map", fmt::format("0:a:{}", track_), "-map_metadata", "-1", "-map_chapters", "-1", "-af",
       filters, "-c:a", needs_double_ ? "pcm_f64le" : "pcm_f32le", "-f", "wav", "pipe:1"},
      frames);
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
  if (run.has_failed || !(error.empty() || decoded.is_cut_short))
    fail_as_damaged("FFmpeg: " + error);
  return decoded;
}

void FfmpegTrack::describe(Description& description) const {
  if (description.markers.empty()) description.markers = description_.markers;
  if (description.tags.empty()) description.tags = description_.tags;
  std::ranges::copy(description_.others, std::back_inserter(description.others));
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
