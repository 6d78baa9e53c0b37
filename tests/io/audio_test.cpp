#include <sndfile.h>

#include "stemfill/io/audio_outputs.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("every sample of every format survives reading and writing") {
  const ScratchFolder folder;
  const Samples samples = noise(20000, 3, 1) / 3;
  for (const int format :
       {SF_FORMAT_WAV | SF_FORMAT_PCM_U8, SF_FORMAT_WAV | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG,
        SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, SF_FORMAT_WAV | SF_FORMAT_PCM_32,
        SF_FORMAT_RF64 | SF_FORMAT_DOUBLE, SF_FORMAT_AIFF | SF_FORMAT_ULAW,
        SF_FORMAT_FLAC | SF_FORMAT_PCM_24}) {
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
  CHECK(rewrite(folder / "in.wav", folder / "out.flac", "pcm16").empty());
  CHECK((load_audio(folder / "out.flac") == samples).all());

  save_audio(folder / "in.wav", 2 * samples, 8000);
  CHECK(
      contains(rewrite(folder / "in.wav", folder / "out.wav", "WAV:pcm16"), "lowered by 6.02 dB"));
  CHECK((load_audio(folder / "out.wav") == samples).all());
}

TEST_CASE("audio that comes from no file is written in the shape that is given") {
  const ScratchFolder folder;
  const MemorySource source(noise(100, 2, 4), 8000);
  Outputs outputs(false);
  AudioOutputs audio(outputs, {});
  audio.add(folder / "out.aiff", source.shape()).write(source.read_all());
  CHECK(audio.finish().empty());
  outputs.commit();
  CHECK(AudioReader(folder / "out.aiff").shape() == source.shape());
  CHECK((load_audio(folder / "out.aiff") == source.read_all()).all());
}

TEST_CASE("what a container cannot hold is refused in plain words") {
  const ScratchFolder folder;
  save_audio(folder / "odd.wav", noise(100, 1, 4), 88201);
  save_audio(folder / "wide.wav", noise(100, 9, 4), 8000);
  const auto error = [&](const char* name) {
    return error_of([&] { rewrite(folder / name, folder / "out.flac"); });
  };
  CHECK(contains(error("odd.wav"), "out.flac cannot be FLAC at 88201 Hz"));
  CHECK(contains(error("wide.wav"), "flac cannot hold 9 channel(s)"));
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
  CHECK(contains(error("it's text.wav"), "it's text.wav as audio"));
  CHECK(contains(error("nan.wav"), "NaN or infinity at sample 40"));
  CHECK(contains(error("none.wav"), "holds no samples"));
  CHECK(contains(error(""), "is a folder"));
}

}  // namespace
}  // namespace stemfill::test
