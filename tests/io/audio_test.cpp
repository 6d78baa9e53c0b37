#include <sndfile.h>

#include <cstring>

#include "stemfill/io/audio_outputs.h"
#include "stemfill/io/stem_folder.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

// Copies a file through our reader and writer, and returns the notes.
std::vector<std::string> rewrite(const Path& from, const Path& to, const AudioFormat& format = {}) {
  const AudioReader source(from);
  Outputs outputs(true);
  AudioOutputs audio(outputs, format);
  audio.add(to, source).write(source.read_all());
  std::vector<std::string> notes = audio.finish();
  outputs.commit();
  return notes;
}

TEST_CASE("every sample of every format survives reading and writing") {
  const ScratchFolder folder;
  const Samples samples = noise(20000, 3, 1) / 3;
  for (const int format :
       {SF_FORMAT_WAV | SF_FORMAT_PCM_U8, SF_FORMAT_WAV | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG,
        SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, SF_FORMAT_WAV | SF_FORMAT_PCM_32,
        SF_FORMAT_RF64 | SF_FORMAT_DOUBLE, SF_FORMAT_AIFF | SF_FORMAT_ULAW,
        SF_FORMAT_FLAC | SF_FORMAT_PCM_24, SF_FORMAT_OGG | SF_FORMAT_VORBIS}) {
    CAPTURE(format);
    save_audio(folder / "in", samples, 48000, format);
    SF_INFO info{};
    SNDFILE* file = sf_open((folder / "in").c_str(), SFM_READ, &info);
    Samples expected(3, 20000);
    REQUIRE(sf_readf_double(file, expected.data(), 20000) == 20000);
    sf_close(file);

    CHECK(rewrite(folder / "in", folder / "out.wav").empty());
    CHECK((load_audio(folder / "out.wav") == expected.transpose()).all());
  }
}

TEST_CASE("blocks are read from anywhere, with zeros outside") {
  const ScratchFolder folder;
  save_audio(folder / "a.flac", noise(10000, 2, 2), 8000, SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
  const AudioReader reader(folder / "a.flac");
  const Samples all = reader.read_all();
  CHECK((reader.read(9000, 5) == all.middleRows(9000, 5)).all());
  const Samples wide = reader.read(-3, 10010);
  CHECK((wide.middleRows(3, 10000) == all).all());
  CHECK((wide.topRows(3) == 0).all());
  CHECK((wide.bottomRows(7) == 0).all());
  CHECK((reader.read(20000, 4) == 0).all());
}

TEST_CASE("integer output keeps integer samples, and is lowered rather than clipped") {
  const ScratchFolder folder;
  Samples samples = (noise(500, 1, 3) * 32768).round() / 32768;
  samples(0) = -1;
  save_audio(folder / "in.wav", samples, 8000);
  CHECK(rewrite(folder / "in.wav", folder / "out.flac", AudioFormat::parse("pcm16")).empty());
  CHECK((load_audio(folder / "out.flac") == samples).all());

  save_audio(folder / "in.wav", 2 * samples, 8000);
  const auto notes =
      rewrite(folder / "in.wav", folder / "out.wav", AudioFormat::parse("WAV:pcm16"));
  REQUIRE(notes.size() == 1);
  CHECK(contains(notes[0], "lowered by 6.02 dB"));
  CHECK((load_audio(folder / "out.wav") == samples).all());
}

TEST_CASE("timecode, tags and named cues carry over, to the same bytes each time") {
  const ScratchFolder folder;
  SF_INFO info{0, 8000, 1, SF_FORMAT_WAV | SF_FORMAT_PCM_16, 0, 0};
  SNDFILE* file = sf_open((folder / "in.wav").c_str(), SFM_WRITE, &info);
  SF_BROADCAST_INFO broadcast{};
  broadcast.time_reference_low = 123456;
  sf_command(file, SFC_SET_BROADCAST_INFO, &broadcast, sizeof broadcast);
  SF_CUES cues{};
  cues.cue_count = 1;
  cues.cue_points[0].indx = 1;
  cues.cue_points[0].sample_offset = 77;
  sf_command(file, SFC_SET_CUE, &cues, sizeof cues);
  std::string label("adtllabl\x0c\0\0\0\1\0\0\0chorus\0\0", 24);
  SF_CHUNK_INFO chunk{"LIST", 4, 24, label.data()};
  sf_set_chunk(file, &chunk);
  sf_set_string(file, SF_STR_TITLE, "Take 3");
  sf_writef_double(file, noise(100, 1, 4).data(), 100);
  sf_close(file);

  CHECK(rewrite(folder / "in.wav", folder / "out.wav").empty());
  file = sf_open((folder / "out.wav").c_str(), SFM_READ, &info);
  broadcast = {};
  cues = {};
  sf_command(file, SFC_GET_BROADCAST_INFO, &broadcast, sizeof broadcast);
  sf_command(file, SFC_GET_CUE, &cues, sizeof cues);
  CHECK(broadcast.time_reference_low == 123456);
  CHECK(cues.cue_points[0].sample_offset == 77);
  CHECK(std::string(cues.cue_points[0].name) == "chorus");
  CHECK(std::string(sf_get_string(file, SF_STR_TITLE)) == "Take 3");
  sf_close(file);
  CHECK_FALSE(contains(load_text(folder / "out.wav"), "PEAK"));  // which holds the time of day

  const auto notes = rewrite(folder / "in.wav", folder / "out.flac");
  REQUIRE(notes.size() == 1);
  CHECK(contains(notes[0], "no place for the broadcast timecode or the cue markers"));
}

TEST_CASE("a bad audio file is named with its fault") {
  const ScratchFolder folder;
  const auto error = [&](const char* name) { return error_of([&] { load_audio(folder / name); }); };
  save_text(folder / "empty.wav", "");
  save_text(folder / "it's text.wav", "This is no sound file, whatever its name says.");
  Samples samples = noise(100, 2, 5);
  samples(40, 1) = std::numeric_limits<double>::quiet_NaN();
  save_audio(folder / "nan.wav", samples, 8000);
  save_audio(folder / "none.wav", Samples(0, 1), 8000);
  CHECK(contains(error("absent.wav"), "absent.wav: No such file"));
  CHECK(contains(error("empty.wav"), "is empty"));
  CHECK(contains(error("it's text.wav"), "it'\\''s text.wav' -c:a"));
  CHECK(contains(error("nan.wav"), "NaN or infinity at sample 40"));
  CHECK(contains(error("none.wav"), "holds no samples"));
  CHECK(contains(error(""), "is a folder"));
}

TEST_CASE("a FLAC file that is cut short gives what it has, with a warning") {
  const ScratchFolder folder;
  save_audio(folder / "a.flac", noise(50000, 1, 6), 8000, SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
  const std::string bytes = load_text(folder / "a.flac");
  save_text(folder / "cut.flac", bytes.substr(0, bytes.size() / 2));
  const AudioReader cut(folder / "cut.flac");
  REQUIRE(cut.warnings().size() == 1);
  CHECK(contains(cut.warnings()[0], "of its 50000 samples"));
  CHECK((cut.read_all() == load_audio(folder / "a.flac").topRows(cut.shape().length)).all());
}

TEST_CASE("a WAV file that is cut short is read with a warning") {
  const ScratchFolder folder;
  save_audio(folder / "a.wav", noise(5000, 1, 6), 8000);
  CHECK(AudioReader(folder / "a.wav").warnings().empty());
  const std::string bytes = load_text(folder / "a.wav");
  save_text(folder / "cut.wav", bytes.substr(0, bytes.size() - 4000));
  const AudioReader cut(folder / "cut.wav");
  REQUIRE(cut.warnings().size() == 1);
  CHECK(contains(cut.warnings()[0], "only 4000 samples"));
}

TEST_CASE("a folder of stems is its audio files, less the mixture") {
  const ScratchFolder folder;
  for (const char* name : {"b.WAV", "a b.flac", "a.wav", "MIXTURE.wav", ".DS_Store", "._a.wav",
                           "cover.jpg", "old.wav/c.wav"}) {
    save_text(folder / name, "");
  }
  const StemFiles files = gather_stems({folder.path()});
  CHECK(files.stems == std::vector{folder / "a.wav", folder / "a b.flac", folder / "b.WAV"});
  CHECK(files.mixture == folder / "MIXTURE.wav");
}

}  // namespace
}  // namespace stemfill::test
