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

nlohmann::json run_ffprobe(const Path& path, std::vector<std::string> questions,
                           std::string* log = nullptr) {
  questions.insert(questions.end(), {"-of", "json=string_validation=ignore"});
  const FfmpegRun run = run_ffmpeg_on(path, {"ffprobe", "-v", "level+warning"}, questions);
  if (run.log.find("not on whitelist") != std::string::npos) {
    throw Error("{} is a playlist, a picture or a rare format, and is not read", path.string());
  }
  if (run.has_failed) {
    const std::string error = first_error(run.log);  // there is none if ffprobe could not load
    throw Error("cannot read {} as audio (FFmpeg: {})", path.string(),
                error.empty() ? run.log.substr(0, run.log.find('\n')) : error);
  }
  if (log != nullptr) *log = run.log;
  return parse_probe(run.output);
}

// In seconds. For AVI, ffprobe reports 0 whatever the file states; the first packet has the truth.
double start_of(const nlohmann::json& stream, std::string_view format, const Path& path) {
  if (format != "avi") return number_in(stream, "start_time");
  const auto packets =
      run_ffprobe(path, {"-select_streams", stream.at("index").dump(), "-read_intervals", "%+#1",
                         "-show_entries", "packet=dts_time"})
          .value("packets", nlohmann::json::array());
  return packets.empty() ? 0 : number_in(packets.front(), "dts_time");
}

// Late sound gets silence before it. Early sound cannot be cut, so it gets a marker.
void note_offset(double lateness, double rate, TrackProbe& found) {
  constexpr double kLongestEncoderDelay = 0.1;
  found.late_samples = std::llround(std::max(lateness, 0.0) * rate);
  if (-lateness <= kLongestEncoderDelay) return;
  found.lead = -lateness;
  found.description.markers.push_back({std::llround(-lateness * rate), 0, "picture starts"});
}

}  // namespace

TrackProbe probe_track(const Path& path, int track) {
  std::string log;
  const auto probe = run_ffprobe(path, {"-show_format", "-show_streams", "-show_chapters"}, &log);
  const std::string format = probe.at("format").at("format_name");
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
      video_start = std::min(video_start, start_of(other, format, path));
    }
  }
  if (stream.is_null()) throw Error("{} has {} audio track(s)", path.string(), found.track_count);
  found.description = description_in(probe, stream);
  found.description.pictures = pictures;
  const File file = File::open(path);
  add_mp4_tags(file, found.description);
  add_ogg_remarks(file, found.description);

  found.is_stream = format == "mp3" || format == "aac" || format == "ogg";
  // ASF gives every track the duration of the longest, and AVI counts empty chunks as sound.
  if (stream.contains("duration") && log.find("Estimating duration") == std::string::npos &&
      format != "asf" && format != "avi") {
    found.duration = number_in(stream, "duration");
  }
  if (std::isfinite(video_start)) {
    note_offset(start_of(stream, format, path) - video_start, number_in(stream, "sample_rate"),
                found);
  }
  const std::string type = stream.value("sample_fmt", "");
  const double bits = number_in(stream, "bits_per_raw_sample");
  found.needs_double =
      type.starts_with("dbl") || (type.starts_with("s32") && (bits == 0 || bits > 24));
  return found;
}

}  // namespace stemfill
