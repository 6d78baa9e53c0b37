#include "io/ffmpeg.h"

#include <algorithm>

#include "core/shell.h"
#include "io/ffmpeg_run.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

// Times follow from the count of samples, since a container's jitter, drift, and start again after
// a join. Only where they leap over 0.1 s ahead of their greatest lead so far is there a gap, which
// gets silence. The variables are 0: the gaps so far; 1: that lead; 2: this frame's excess over it.
constexpr const char* kGapsAsSilence =
    "asetpts='st(2,if(isnan(T-STARTT),0,max(T-STARTT-N/SR-ld(1),0)));st(1,ld(1)+ld(2));"
    "(N/SR+st(0,ld(0)+gt(ld(2),0.1)*ld(2)))/TB',aresample=async=1";

}  // namespace

FfmpegTrack::FfmpegTrack(Path path, int track)
    : path_(std::move(path)), track_(track), probe_(probe_track(path_, track)) {}

FfmpegTrack::Decoded FfmpegTrack::decode(const FileMap& map) const {
  const std::vector<FileMap::Part>& parts = map.parts;
  if (parts.empty())
    return decode_part({}, probe_.late_samples, map.end == FileMap::End::kCutShort);
  const auto header = [](const File& wav) { return wav.read_up_to(0, map_file(wav).sound_start); };
  Decoded whole = decode_part(parts.front(), probe_.late_samples);
  const std::string format = header(whole.wav);
  for (std::size_t n = 1; n < parts.size(); ++n) {
    const File next = decode_part(parts[n], 0).wav;
    if (header(next) != format) fail_as_changing();
    whole.wav.append(next, std::ssize(format), next.size());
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

FfmpegTrack::Decoded FfmpegTrack::decode_part(const FileMap::Part& part, std::int64_t silence,
                                              bool is_cut) const {
  // Left to itself, ffmpeg would guess speaker positions, compress AC-3's dynamics, resample and
  // downmix where the format changes, and take times that start again for an error.
  std::vector<std::string> words{
      "ffmpeg",         "-v",       "level+info",        "-nostats", "-threads",   "1",
      "-err_detect",    "crccheck", "-guess_layout_max", "0",        "-drc_scale", "0",
      "-reinit_filter", "0"};
  if (is_cut) words.insert(words.end(), {"-fflags", "+discardcorrupt"});
  std::optional<File> frames;
  if (!part.runs.empty()) {
    words.insert(words.end(), {"-f", std::string(part.format)});
    frames = File::scratch();
    for (const auto& [start, end] : part.runs) frames->append(File::open(path_), start, end);
  }
  std::string filters = probe_.is_stream ? "asetpts=N/SR/TB" : kGapsAsSilence;
  if (part.length > 0) {
    words.insert(words.end(), {"-flags2", "+skip_manual"});
    filters += fmt::format(",atrim=end_sample={}", part.length);
  }
  if (silence > 0) filters += fmt::format(",adelay={}S:all=1", silence);
  if (part.rate > 0) filters += fmt::format(",aresample={}:filter_size=256", part.rate);
  FfmpegRun run = run_ffmpeg_on(
      path_, words,
      {"-map", fmt::format("0:a:{}", track_), "-map_metadata", "-1", "-map_chapters", "-1", "-af",
       filters, "-c:a", probe_.needs_double ? "pcm_f64le" : "pcm_f32le", "-f", "wav", "pipe:1"},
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
  if (description.markers.empty()) description.markers = probe_.description.markers;
  if (description.tags.empty()) description.tags = probe_.description.tags;
  std::ranges::copy(probe_.description.others, std::back_inserter(description.others));
  if (!description.pictures.empty()) return;
  for (std::size_t n = 0; n < probe_.picture_streams.size(); ++n) {
    const FfmpegRun run = run_ffmpeg_on(path_, {"ffmpeg"},
                                        {"-map", fmt::format("0:{}", probe_.picture_streams[n]),
                                         "-c", "copy", "-f", "data", "pipe:1"});
    if (run.has_failed) {
      description.others.emplace_back("a damaged picture");
    } else {
      description.pictures.emplace_back(probe_.description.pictures[n]).data =
          run.output.read_all();
    }
  }
}

}  // namespace stemfill
