#include "stemfill/io/audio_reader.h"

#include <algorithm>
#include <exception>
#include <mutex>

#include "io/ffmpeg.h"
#include "io/flac_decoder.h"
#include "io/metadata/metadata.h"
#include "io/pcm_reader.h"
#include "io/stem_file.h"
#include "io/stream_map.h"
#include "stemfill/core/error.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

struct AudioReader::Opened {
  explicit Opened(const Path& path) : file(File::open(file_holding(path))), map(map_file(file)) {
    if (file.size() == 0) throw Error("{} is empty", file.name());
    if (map.end == FileMap::End::kJoined) fail_as_joined(file);
    bool is_cut_short = false;
    const bool is_track = path != file.path();
    if (map.family == FileFamily::kFlac && !is_track) {
      is_cut_short = open_flac();
    } else {
      if (!is_track) open_pcm();
      if (!pcm) is_cut_short = open_with_ffmpeg(path);
    }
    if (is_cut_short || map.end == FileMap::End::kCutShort) {
      warnings.push_back(fmt::format("{} is cut short: only {} samples can be read", file.name(),
                                     pcm->shape().length));
    }
    if (map.end == FileMap::End::kStale) {
      warnings.push_back(fmt::format(
          "{} goes on past the end that its header gives; the rest is read as sound", file.name()));
    }
  }

  void open_pcm() {
    if (!map.missing_padding.empty()) decoded = padded_copy(file, map);  // libsndfile counts on it
    pcm = decoded ? PcmReader::open(*decoded, map_file(*decoded)) : PcmReader::open(file, map);
    if (!pcm || pcm->words() != WavWords::kEither) return;
    warnings.push_back(fmt::format(
        "{} has 24 bits in four bytes, and does not show at which end; it is read as arecord "
        "writes them, which is 48 dB too loud if another program did",
        file.name()));
  }

  // These two return whether the file is cut short.
  bool open_flac() {
    DecodedFlac flac = decode_flac(file, map);
    if (flac.shape.length == 0) throw Error("{} holds no samples", file.name());
    decoded = std::move(flac.samples);
    pcm = PcmReader::of_integers(*decoded, flac.shape, flac.bits);
    return flac.is_cut_short;
  }

  bool open_with_ffmpeg(const Path& path) {
    const bool is_track = path != file.path();
    const TrackProbe& probe = track.emplace(file.path(), is_track ? track_of(path) : 0).probe();
    const int tracks = probe.track_count;
    if (is_stem_file(path.parent_path()) && tracks != kStemFileTracks) {
      throw Error("{} has {} audio track(s), but a stem file has a mixture and four stems",
                  file.name(), tracks);
    }
    if (!is_track && tracks > 1) {
      throw Error("{} has {} audio tracks; name one, such as {}", file.name(), tracks,
                  (path / (is_stem_file(path) ? "mixture" : "track1")).string());
    }
    if (probe.lead) {
      warnings.push_back(fmt::format(
          "the sound of {} starts {:.3f} s before its picture, and none of it is cut; keep that "
          "offset when you put it back",
          file.name(), *probe.lead));
    }
    if (probe.is_stream) map_stream(file, map);
    if (map.end == FileMap::End::kDamaged) track->fail_as_damaged("frames of sound are missing");
    if (map.end == FileMap::End::kStale)
      track->fail_as_damaged("its header gives too small a size");
    FfmpegTrack::Decoded sound = track->decode(map);
    decoded = std::move(sound.wav);
    pcm = PcmReader::open(*decoded, map_file(*decoded));
    if (!pcm) throw Error("{} holds no samples", file.name());
    // A declared duration may include the encoder's delay and padding.
    const double padding = std::max(0.1, 4096.0 / pcm->shape().rate);
    return sound.is_cut_short || pcm->shape().seconds() + padding < probe.duration;
  }

  void read_metadata() {
    metadata = AudioMetadata(file, map);
    Speakers& speakers = metadata.speakers;
    if (track) track->describe(metadata.description);
    metadata.add_ape_tag(file);
    if (const std::int64_t beats = metadata.description.beats; beats > 0) {
      metadata.description.add_tempo(60 * static_cast<double>(beats) / pcm->shape().seconds());
    }
    if (speakers.mask != 0 || speakers.is_ambisonic) return;
    if (map.family == FileFamily::kFlac) {
      speakers.mask = kFlacChannelMasks.at(pcm->shape().channels - 1);
    } else {
      speakers = pcm->speakers();
    }
  }

  File file;
  FileMap map;
  std::optional<FfmpegTrack> track;
  std::optional<File> decoded;
  std::unique_ptr<PcmReader> pcm;
  std::vector<std::string> warnings;
  std::once_flag has_metadata;
  AudioMetadata metadata;
};

AudioReader::AudioReader(const Path& path) : AudioReader(path, std::make_unique<Opened>(path)) {}

AudioReader::AudioReader(const Path& path, std::unique_ptr<Opened> opened)
    : AudioSource(path.string(), opened->pcm->shape()), path_(path), opened_(std::move(opened)) {}

AudioReader::~AudioReader() = default;

const AudioMetadata& AudioReader::metadata() const {
  std::call_once(opened_->has_metadata, [&] { opened_->read_metadata(); });
  return opened_->metadata;
}

const std::vector<std::string>& AudioReader::warnings() const { return opened_->warnings; }

bool AudioReader::needs_double() const { return opened_->pcm->needs_double(); }

void AudioReader::fetch(Index start, Eigen::Ref<Samples> block) const {
  opened_->pcm->read(start, block);
}

AudioReaders open_audio(const std::vector<Path>& paths) {
  AudioReaders readers(paths.size());
  std::vector<std::exception_ptr> failures(paths.size());
  parallel_for(std::ssize(paths), [&](Index index) {
    try {
      readers[index] = std::make_unique<AudioReader>(paths[index]);
    } catch (const Error&) {
      failures[index] = std::current_exception();  // so that the first bad file is the one named
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return readers;
}

}  // namespace stemfill
