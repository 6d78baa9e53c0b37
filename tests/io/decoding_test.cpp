// Files as other programs leave them. FFmpeg makes most of them, from a known signal.

#include <FLAC/stream_encoder.h>
#include <fmt/format.h>
#include <sndfile.h>

#include "io/bytes.h"
#include "io/metadata/metadata.h"
#include "stemfill/io/audio_reader.h"
#include "stemfill/io/stem_folder.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

constexpr int kClipRate = 48000;
constexpr Index kClipLength = 96000;

std::string id3v1_tag() { return "TAG" + std::string(125, ' '); }

// Holds clip.wav, of 16 bits.
struct ClipFolder : ScratchFolder {
  ClipFolder() {
    save_audio(*this / "clip.wav", melody(kClipLength, kClipRate, 1, 2), kClipRate,
               SF_FORMAT_WAV | SF_FORMAT_PCM_16);
    clip = load_audio(*this / "clip.wav");
  }

  void encode(const std::string& outputs) const { run_ffmpeg(*this, "-i clip.wav " + outputs); }
  [[nodiscard]] std::string bytes(const Path& name) const { return load_text(*this / name); }
  [[nodiscard]] AudioReader open(const std::string& bytes) const {
    save_text(*this / "made", bytes);
    return AudioReader(*this / "made");
  }
  [[nodiscard]] std::string refusal(const std::string& bytes) const {
    return error_of([&] { static_cast<void>(open(bytes)); });
  }

  Samples clip;
};

TEST_CASE("compressed files and videos are read whole, in time and without a warning") {
  const ClipFolder folder;
  folder.encode(
      "-f lavfi -i color=d=3:s=16x16 video.mp4 -vn aac.m4a -vn -c:a alac alac.m4a -vn a.webm "
      "-vn -c:a flac flac.oga -vn -b:a 128k cbr.mp3");
  for (const char* name : {"video.mp4", "aac.m4a", "alac.m4a", "a.webm", "flac.oga", "cbr.mp3"}) {
    CAPTURE(std::string(name));
    const AudioReader reader(folder / name);
    CHECK(reader.warnings().empty());
    CHECK(reader.shape().length >= kClipLength);
    CHECK(reader.shape().length < kClipLength + 1024);
    CHECK(snr(folder.clip, reader.read(0, kClipLength)) > 15);
  }
}

TEST_CASE("WAVs of four-byte samples are read right where their headers mislead") {
  const ClipFolder folder;
  const Samples clip = folder.clip.topRows(4000);
  const auto check = [&](const std::string& format_end, const auto& word_of, double gain = 1,
                         Index silence = 0, int bytes = 4) {
    std::string sound(8 * silence, '\0');
    for (const double sample : clip.transpose().reshaped()) {
      sound += little_endian(word_of(static_cast<std::int32_t>(sample * 32768)), bytes);
    }
    const auto chunk = [](const char* id, const std::string& body) {
      return id + little_endian(body.size(), 4) + body;
    };
    const std::string format = little_endian(1, 2) + little_endian(2, 2) +
                               little_endian(kClipRate, 4) + little_endian(8L * kClipRate, 4) +
                               little_endian(8, 2) + format_end;
    const AudioReader reader =
        folder.open(chunk("RIFF", "WAVE" + chunk("fmt ", format) + chunk("data", sound) +
                                      chunk("note", "not sound!")));
    CHECK(reader.shape().length == silence + clip.rows());
    CHECK((reader.read(silence, clip.rows()) / gain - clip).abs().maxCoeff() < 1e-6);
    return reader.warnings();
  };
  const std::string bits24 = little_endian(24, 2);
  check(bits24, [](std::int32_t sample) { return sample * 65536; });
  check(bits24, [](std::int32_t sample) { return sample * 65536 + 1; });
  // As arecord writes them, with and without the sign in the highest byte.
  check(bits24, [](std::int32_t sample) { return sample * 256 + 1; });
  check(bits24, [](std::int32_t sample) {
    return static_cast<std::uint32_t>(sample * 256 + 1) % (1U << 24U);
  });
  // Faint, and after over 4 MB of silence.
  CHECK(check(
            bits24, [](std::int32_t sample) { return sample; }, 0x1p-8, 600000)
            .empty());
  // From a 16-bit converter, whose words could also be faint ones at the upper end.
  CHECK(contains(check(bits24, [](std::int32_t sample) { return sample * 256; }).at(0), "48 dB"));
  // Packed in three bytes after all.
  check(
      bits24, [](std::int32_t sample) { return sample * 256; }, 1, 0, 3);
  // As Cool Edit does.
  const auto whole_float = [](std::int32_t sample) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(sample * 256));
  };
  CHECK(check(bits24, whole_float).empty());
  check(little_endian(32, 2) + little_endian(2, 2) + little_endian(1, 2), [](std::int32_t sample) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(sample));
  });
}

TEST_CASE("an MP3 without a Xing header is read to its end") {
  const ClipFolder folder;
  folder.encode("-write_xing 0 -q:a 4 vbr.mp3 -write_xing 0 -b:a 128k cbr.mp3");
  for (const char* name : {"vbr.mp3", "cbr.mp3"}) {
    const AudioReader reader(folder / name);
    CHECK(reader.warnings().empty());
    CHECK(snr(folder.clip, reader.read(1105, kClipLength)) > 15);  // the delay of LAME and decoder
  }
}

TEST_CASE("files that were joined end to end give both parts, or are refused") {
  const ClipFolder folder;
  folder.encode(
      "a.ogg a.opus a.flac a.mp3 a.wma a.m4a a.au -frame_size 1024 "
      "small.flac -ac 1 mono.opus -ac 1 mono.flac -ar 8000 slow.flac -ac 1 "
      "mono.mp3");
  for (const char* name : {"a.ogg", "a.opus", "a.flac", "a.mp3"}) {
    CAPTURE(std::string(name));
    const Samples part = load_audio(folder / name);
    const AudioReader joined = folder.open(folder.bytes(name) + id3v1_tag() + folder.bytes(name));
    CHECK(joined.warnings().empty());
    REQUIRE(joined.shape().length == 2 * part.rows());
    CHECK((joined.read_all() == part.replicate(2, 1)).all());
  }

  for (const auto& [first, second] :
       {std::pair("mono.opus", "a.opus"), std::pair("mono.mp3", "a.mp3"),
        std::pair("a.flac", "mono.flac"), std::pair("a.flac", "slow.flac")}) {
    CHECK(contains(folder.refusal(folder.bytes(first) + folder.bytes(second)),
                   "changes its rate or channels"));
  }
  for (const auto& [first, second] :
       {std::pair("clip.wav", "clip.wav"), std::pair("a.au", "a.au"), std::pair("a.m4a", "a.m4a"),
        std::pair("a.wma", "a.wma"), std::pair("a.flac", "small.flac")}) {
    CHECK(contains(folder.refusal(folder.bytes(first) + folder.bytes(second)), "several files"));
  }
}

TEST_CASE("MP3 at a free bit rate is read whole, or refused if files were joined") {
  const ClipFolder folder;
  // At 48 kHz every frame has 3 bytes for each kbit/s. Its header is made to state no bit rate.
  const auto freed = [&](int kilobits, int has_notes) {
    const std::string name = fmt::format("{}-{}.mp3", kilobits, has_notes);
    folder.encode(
        fmt::format("-b:a {}k -write_xing {} -id3v2_version 0 {}", kilobits, has_notes, name));
    std::string bytes = folder.bytes(name);
    for (Index at = 2; at < std::ssize(bytes); at += 3 * kilobits) bytes[at] &= 0x0f;
    bytes[3] = bytes[3 * kilobits + 3];  // FFmpeg gives its Info frame another stereo mode
    return bytes;
  };
  const std::string noted = freed(128, 1);
  const std::string bare = freed(128, 0);
  const std::string tagged = noted + id3v1_tag();
  CHECK(folder.open(tagged).shape().length == kClipLength);
  CHECK(folder.open(bare + bare).shape().length == 2 * folder.open(bare).shape().length);
  for (const std::string& joined : {noted + noted, tagged + bare, bare + freed(160, 0)}) {
    CHECK(contains(folder.refusal(joined), "several files"));
  }
}

TEST_CASE("a tag between two frames changes no sample") {
  const ClipFolder folder;
  folder.encode("-b:a 128k a.mp3 a.aac");
  for (const auto& [name, sync] :
       {std::pair("a.mp3", "\xff\xfb\x94"), std::pair("a.aac", "\xff\xf1\x4c")}) {
    std::string bytes = folder.bytes(name);
    const Samples whole = load_audio(folder / name);
    const AudioReader tagged = folder.open(bytes.insert(bytes.find(sync, 9000), id3v1_tag()));
    REQUIRE(tagged.shape().length == whole.rows());
    CHECK((tagged.read_all() == whole).all());
  }
}

TEST_CASE("surround Ogg and Opus keep the centre in the third channel") {
  const ClipFolder folder;
  folder.encode("-af 'pan=5.1|FC=c0' a.ogg -af 'pan=5.1|FC=c0' a.opus");
  for (const char* name : {"a.ogg", "a.opus"}) {
    const Eigen::ArrayXd energies = load_audio(folder / name).square().colwise().sum();
    CHECK(energies[2] > 0.99 * energies.sum());
  }
}

TEST_CASE("a file that is damaged in the middle is refused") {
  const ClipFolder folder;
  folder.encode("a.flac a.ogg a.wv");
  for (const char* name : {"a.flac", "a.ogg", "a.wv"}) {
    std::string bytes = folder.bytes(name);
    char& byte = bytes[bytes.size() * 2 / 3];
    byte = static_cast<char>(~byte);
    CHECK(contains(folder.refusal(bytes), "made is damaged"));
  }
  const std::string flac = folder.bytes("a.flac");
  for (std::size_t at = flac.size() / 2; at < flac.size() * 3 / 4; at += 997) {
    CHECK(contains(folder.refusal(std::string(flac).erase(at, 1)), "made is damaged at"));
  }
  CHECK(folder.open(flac + id3v1_tag()).warnings().empty());
}

TEST_CASE("a file that lacks frames or pages in the middle is refused") {
  const ClipFolder folder;
  // The third byte of a FLAC frame states its size, whose default depends on FFmpeg's version.
  folder.encode("-frame_size 4608 a.flac -page_duration 200000 a.ogg a.mp3 a.aac");
  for (const auto& [name, sync] :
       {std::pair("a.flac", "\xff\xf8\x5a"), std::pair("a.ogg", "OggS")}) {
    std::string bytes = folder.bytes(name);
    const std::size_t at = bytes.find(sync, bytes.size() / 2);
    CHECK(contains(folder.refusal(bytes.erase(at, bytes.find(sync, at + 1) - at)), "is damaged"));
  }
  for (const char* name : {"a.mp3", "a.aac"}) {
    CHECK(
        contains(folder.refusal(folder.bytes(name).replace(9000, 2000, 2000, '\0')), "is damaged"));
  }
}

TEST_CASE("Ogg and MP3 keep their exact length and rate") {
  const ClipFolder folder;
  folder.encode("-af atrim=end_sample=3001 short.ogg -ar 16000 low.opus -ar 16000 low.wav a.mp3");
  CHECK(load_audio(folder / "short.ogg").rows() == 3001);
  CHECK(AudioReader(folder / "low.opus").shape() == AudioReader(folder / "low.wav").shape());
  CHECK(snr(load_audio(folder / "low.wav"), load_audio(folder / "low.opus")) > 15);
  const std::string zeros(3000, '\0');
  CHECK(folder.open(zeros + folder.bytes("a.mp3") + zeros).shape().length == kClipLength);
}

TEST_CASE("the codecs that libsndfile writes are read back") {
  const ScratchFolder folder;
  const Samples sound = melody(8000, 8000, 1);
  for (const int format :
       {SF_FORMAT_WAV | SF_FORMAT_G721_32, SF_FORMAT_AU | SF_FORMAT_G723_40,
        SF_FORMAT_WAV | SF_FORMAT_NMS_ADPCM_32, SF_FORMAT_AIFF | SF_FORMAT_DWVW_16}) {
    save_audio(folder / "made", sound, 8000, format);
    CHECK(snr(sound, AudioReader(folder / "made").read(0, 8000)) > 15);
  }
}

TEST_CASE("a gap in a container's times becomes silence, so that the rest stays in place") {
  const ClipFolder folder;
  folder.encode("-af 'asetpts=PTS+gt(T\\,1)/TB' -c:a flac a.mka");
  const Samples sound = load_audio(folder / "a.mka");
  CHECK(std::abs(sound.rows() - kClipLength - kClipRate) <= kClipRate / 1000);
  CHECK((sound.topRows(kClipRate) == folder.clip.topRows(kClipRate)).all());
  CHECK((sound.bottomRows(kClipRate / 2) == folder.clip.bottomRows(kClipRate / 2)).all());
}

TEST_CASE("sound that starts after a video's picture gets silence before it, and stays in sync") {
  const ClipFolder folder;
  run_ffmpeg(folder,
             "-f lavfi -i color=d=3:s=16x16 -itsoffset 0.5 -i clip.wav -c:a flac late.mkv "
             "-c:a alac late.mov -vn -c:a flac alone.mka");
  for (const char* name : {"late.mkv", "late.mov"}) {
    CAPTURE(std::string(name));
    const AudioReader reader(folder / name);
    CHECK(reader.warnings().empty());
    REQUIRE(reader.shape().length == kClipRate / 2 + kClipLength);
    CHECK((reader.read(0, kClipRate / 2) == 0).all());
    CHECK((reader.read(kClipRate / 2, kClipLength) == folder.clip).all());
  }
  CHECK(load_audio(folder / "alone.mka").rows() == kClipLength);
}

TEST_CASE("sound that starts before a video's picture is kept, with a marker and a warning") {
  const ClipFolder folder;
  folder.encode("-itsoffset 0.4 -f lavfi -i color=d=2:s=16x16 -c:a flac early.mkv");
  const AudioReader reader(folder / "early.mkv");
  CHECK(contains(reader.warnings().at(0), "starts 0.400 s before its picture"));
  CHECK(reader.metadata().description.markers.at(0).start == kClipRate * 2 / 5);
  REQUIRE(reader.shape().length == kClipLength);
  CHECK((reader.read_all() == folder.clip).all());
}

TEST_CASE("an AVI starts where its header says, and empty chunks or unset sizes do not cut it") {
  const ClipFolder folder;
  const std::string video = "-f lavfi -i color=d=3:s=16x16 ";
  // FFmpeg writes an offset as empty chunks, which it then plays as no time at all.
  const std::string piped = run_ffmpeg(
      folder, video + "-itsoffset 0.5 -i clip.wav empty.avi -c:a pcm_s16le a.avi -f avi -");
  CHECK(folder.open(piped).warnings().empty());
  CHECK(AudioReader(folder / "empty.avi").warnings().empty());
  const std::string mp3 = folder.bytes("empty.avi");
  CHECK(contains(folder.open(mp3.substr(0, mp3.size() * 3 / 4)).warnings().at(0), "cut short"));

  constexpr std::size_t kStartField = 28;
  std::string pcm = folder.bytes("a.avi");
  const AudioReader late =
      folder.open(pcm.replace(pcm.find("auds") + kStartField, 4, little_endian(kClipRate, 4)));
  CHECK(late.warnings().empty());
  CHECK((late.read(kClipRate, kClipLength) == folder.clip).all());
}

TEST_CASE("one of several audio tracks must be named") {
  const ClipFolder folder;
  folder.encode("-map 0 -map 0 -filter:a:1 volume=0.5 -c:a flac a.mka");
  CHECK(contains(folder.refusal(folder.bytes("a.mka")), "2 audio tracks; name one, such as"));
  CHECK(snr(folder.clip / 2, load_audio(folder / "a.mka/track2")) > 50);
  CHECK(contains(error_of([&] { load_audio(folder / "clip.wav/track2"); }), "1 audio track"));
}

TEST_CASE("a file that is cut short gives what it has, with a warning") {
  const ClipFolder folder;
  folder.encode(
      "-rf64 always rf64.wav a.w64 a.au a.aiff a.caf a.flac -page_duration 200000 a.ogg a.webm "
      "a.mp3");
  for (const char* name : {"clip.wav", "rf64.wav", "a.w64", "a.au", "a.aiff", "a.caf", "a.flac",
                           "a.ogg", "a.webm", "a.mp3"}) {
    CAPTURE(std::string(name));
    const std::string bytes = folder.bytes(name);
    const AudioReader cut = folder.open(bytes.substr(0, bytes.size() * 3 / 4));
    const Index length = cut.shape().length;
    REQUIRE_FALSE(cut.warnings().empty());
    CHECK(contains(cut.warnings().back(), fmt::format("cut short: only {} samples", length)));
    CHECK(snr(folder.clip.topRows(kClipLength / 3), cut.read(0, kClipLength / 3)) > 15);
  }
}

TEST_CASE("a file whose sizes were never filled in is read to its end") {
  const ClipFolder folder;
  std::vector<std::string> files{
      folder.bytes("clip.wav").replace(4, 4, 4, '\0').replace(40, 4, 4, '\0')};
  for (const std::string format : {"wav", "aiff", "caf", "flac"}) {
    files.push_back(run_ffmpeg(folder, "-i clip.wav -f " + format + " -"));
  }
  for (const std::string& bytes : files) {
    const AudioReader reader = folder.open(bytes);
    CHECK(reader.warnings().empty());
    REQUIRE(reader.shape().length == kClipLength);
    CHECK((reader.read_all() == folder.clip).all());
  }
  const AudioReader stale =
      folder.open(folder.bytes("clip.wav").replace(40, 4, little_endian(400, 4)));
  CHECK(contains(stale.warnings().at(0), "goes on past the end that its header gives"));
  CHECK((stale.read(0, kClipLength) == folder.clip).all());
  for (const std::string start : {"", "APETAGEX"}) {
    const std::string rest = start + std::string(4000, '\0');
    CHECK(folder.open(folder.bytes("clip.wav") + rest).shape().length == kClipLength);
  }
}

TEST_CASE("a streamed WAV is read past 4 GiB") {
  const ClipFolder folder;
  constexpr std::int64_t kHole = std::int64_t{1} << 32;  // which takes no room on disk
  const std::string whole = folder.bytes("clip.wav");
  File file = File::create(folder / "long.wav", "long.wav");
  file.write(0, whole.substr(0, 40) + "\xff\xff\xff\xff");
  file.write(44 + kHole, whole.substr(44));
  const AudioReader reader(folder / "long.wav");
  REQUIRE(reader.shape().length == kHole / 4 + kClipLength);
  CHECK((reader.read(kHole / 4, kClipLength) == folder.clip).all());
}

TEST_CASE("FLAC of any bit depth keeps every bit") {
  const ScratchFolder folder;
  for (const unsigned bits : {12U, 20U, 32U}) {
    const double scale = std::ldexp(1.0, static_cast<int>(bits) - 1);
    const Eigen::ArrayXi steps = (noise(5000, 1, 1) / 3 * scale).cast<int>();
    FLAC__StreamEncoder* encoder = FLAC__stream_encoder_new();
    FLAC__stream_encoder_set_channels(encoder, 1);
    FLAC__stream_encoder_set_bits_per_sample(encoder, bits);
    REQUIRE(FLAC__stream_encoder_init_file(encoder, (folder / "a.flac").c_str(), nullptr,
                                           nullptr) == 0);
    FLAC__stream_encoder_process_interleaved(encoder, steps.data(), steps.size());
    FLAC__stream_encoder_finish(encoder);
    FLAC__stream_encoder_delete(encoder);
    CHECK((load_audio(folder / "a.flac") * scale == steps.cast<double>()).all());
  }
}

TEST_CASE("a file's name stays text, and a playlist reaches no other file") {
  const ClipFolder folder;
  folder.encode("a.mp3");
  for (const char* name : {"concat:a.mp3|a.mp3", "-i $(touch x) %d \xe9.mp3"}) {
    save_text(folder / name, folder.bytes("a.mp3"));
    CHECK(run_stemfill(folder, {"repair", "--find=none", "--force", "-o", "out.wav", "--", name})
              .status == 0);
    CHECK(load_audio(folder / "out.wav").rows() == kClipLength);
  }
  CHECK_FALSE(exists(folder / "x"));
  CHECK(contains(folder.refusal("ffconcat version 1.0\nfile a.mp3\n"), "is a playlist"));
}

TEST_CASE("PCM and FLAC need no FFmpeg, and what is missing is named") {
  const ClipFolder folder;
  folder.encode("a.flac a.m4a");
  const auto list = [&](const char* name, const char* prelude) {
    return run_stemfill(folder, {"repair", "--list", name}, prelude);
  };
  CHECK(list("clip.wav", "PATH=absent TMPDIR=absent").status == 0);
  CHECK(list("a.flac", "PATH=absent").status == 0);
  CHECK(contains(list("a.m4a", "PATH=absent").err, "install the package ffmpeg"));
  CHECK(
      contains(list("a.flac", "TMPDIR=absent").err, "in absent (set TMPDIR to move it): No such"));
}

TEST_CASE("a stem file is a folder of stems with their mixture") {
  const ClipFolder folder;
  std::string tracks;
  for (int n = 0; n < 5; ++n) tracks += fmt::format("-map 0 -filter:a:{} volume=1/{} ", n, n + 1);
  folder.encode(tracks + "-c:a alac Song.stem.mp4");
  const Path song = folder / "Song.stem.mp4";
  const StemFiles files = gather_stems({song});
  CHECK(files.stems == std::vector{song / "bass.m4a", song / "drums.m4a", song / "other.m4a",
                                   song / "vocals.m4a"});
  CHECK(snr(folder.clip, load_audio(files.mixture.value())) > 50);
  CHECK(snr(folder.clip / 3, load_audio(song / "bass.m4a")) > 50);
  CHECK(contains(error_of([&] { load_audio(song); }), "Song.stem.mp4/mixture"));
  CHECK(contains(error_of([&] { load_audio(song / "lead"); }), "the tracks are mixture, drums"));

  const auto box = [](const char* type, const std::string& body) {
    return big_endian(8 + body.size(), 4) + type + body;
  };
  const std::string names =
      R"({"stems": [{"name": "Kick"}, {"name": "../Bass"}, {"name": "Synth"}, {"name": "Vox"}]})";
  const Path named = folder / "Named.stem.mp4";
  save_text(named,
            box("ftyp", "M4A ") + box("moov", box("mvhd", "") + box("udta", box("stem", names))));
  CHECK(list_stems(named).stems == std::vector{named / "___bass.m4a", named / "kick.m4a",
                                               named / "synth.m4a", named / "vocals.m4a"});
}

}  // namespace
}  // namespace stemfill::test
