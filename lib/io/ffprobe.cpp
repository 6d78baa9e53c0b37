#include "io/ffprobe.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "io/ffmpeg_run.h"
#include "io/metadata/formats.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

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

void require_success(const FfmpegRun& run, const Path& path) {
  if (run.log.find("not on whitelist") != std::string::npos) {
    throw Error("{} is a playlist, a picture or a rare format, and is not read", path.string());
  }
  if (!run.has_failed) return;
  const std::string error = first_error(run.log);  // there is none if ffprobe could not load
  throw Error("cannot read {} as audio (FFmpeg: {})", path.string(),
              error.empty() ? run.log.substr(0, run.log.find('\n')) : error);
}

}  // namespace

TrackProbe probe_track(const Path& path, int track) {
  const FfmpegRun run = run_ffmpeg_on(
      path, {"ffprobe", "-v", "level+warning"},
      {"-of", "json=string_validation=ignore", "-show_format", "-show_streams", "-show_chapters"});
  require_success(run, path);
  const auto probe = parse_probe(run.output);
  TrackProbe found;
  nlohmann::json stream;
  std::vector<Picture> pictures;
  double video_start = HUGE_VAL;
  for (const auto& other : probe.at("streams")) {
    const std::string kind = other.value("codec_type", "");
    if (kind == "audio" && found.track_count++ == track) stream = other;
    if (other.at("disposition").value("attached_pic", 0) != 0) {
      const std::string codec = other.value("codec_name", "");
      pictures.push_back({.mime_type = "image/" + (codec == "mjpeg" ? "jpeg" : codec)});
      found.picture_streams.push_back(other.at("index"));
    } else if (kind == "video" && other.contains("start_time")) {
      video_start = std::min(video_start, number_in(other, "start_time"));
    }
  }
  if (stream.is_null()) throw Error("{} has {} audio track(s)", path.string(), found.track_count);
  found.description = description_in(probe, stream);
  found.description.pictures = pictures;
  const File file = File::open(path);
  add_mp4_tags(file, found.description);
  add_ogg_remarks(file, found.description);

  const std::string format = probe.at("format").at("format_name");
  found.is_stream = format == "mp3" || format == "aac" || format == "ogg";
  if (stream.contains("duration") && run.log.find("Estimating duration") == std::string::npos &&
      format != "asf") {  // which gives every track the duration of the longest
    found.duration = number_in(stream, "duration");
  }
  const double lateness = std::max(number_in(stream, "start_time") - video_start, 0.0);
  found.late_samples = std::llround(lateness * number_in(stream, "sample_rate"));
  const std::string type = stream.value("sample_fmt", "");
  const double bits = number_in(stream, "bits_per_raw_sample");
  found.needs_double =
      type.starts_with("dbl") || (type.starts_with("s32") && (bits == 0 || bits > 24));
  return found;
}

}  // namespace stemfill
