// What is written is read back by ffprobe or libsndfile, or found byte for byte.

#include <sndfile.h>

#include "io/bytes.h"
#include "stemfill/io/audio_outputs.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

using namespace std::string_literals;

std::string riff(const std::string& id, const std::string& body) {
  return id + little_endian(body.size(), 4) + body + std::string(body.size() % 2, '\0');
}

std::string words(std::initializer_list<std::uint64_t> values) {
  std::string bytes;
  for (const std::uint64_t value : values) bytes += little_endian(value, 4);
  return bytes;
}

template <class Fields>
Fields libsndfile_reads(const Path& path, int command) {
  SF_INFO info{};
  Fields fields{};
  SNDFILE* file = sf_open(path.c_str(), SFM_READ, &info);
  sf_command(file, command, &fields, sizeof fields);
  sf_close(file);
  return fields;
}

// Cues 20 samples apart. The last is a region.
std::string named_cues(std::uint64_t count) {
  std::string points = words({count});
  std::string labels = "adtl";
  for (std::uint64_t n = 1; n <= count; ++n) {
    points += words({n, 20 * n}) + "data" + words({0, 0, 20 * n});
    labels += riff("labl", words({n}) + "marker " + std::to_string(n) + '\0');
  }
  labels += riff("ltxt", words({count, 15}) + "rgn " + words({0, 0}));
  return riff("cue ", points) + riff("LIST", labels);
}

// Holds in.wav: an odd number of 8-bit samples, between the given chunks.
struct TaggedFolder : ScratchFolder {
  explicit TaggedFolder(const std::string& before = "", const std::string& after = "") {
    save_audio(*this / "in.wav", noise(40001, 1, 1), 8000, SF_FORMAT_WAV | SF_FORMAT_PCM_U8);
    samples = load_audio(*this / "in.wav");
    const std::string plain = load_text(*this / "in.wav");
    save_text(*this / "in.wav", riff("RIFF", plain.substr(8, 28) + before +
                                                 riff("data", plain.substr(44, 40001)) + after));
  }

  // Also checks that the sound is still there.
  [[nodiscard]] std::string convert(const Path& from, const Path& to,
                                    const std::string& format = "") const {
    std::string warnings = rewrite(*this / from, *this / to, format);
    const AudioReader written(*this / to);
    CHECK(written.warnings().empty());
    CHECK((written.read_all() == samples).all());
    return warnings;
  }

  [[nodiscard]] std::string probe(const std::string& name) const {
    return lower_case(
        run_ffmpeg(*this, "-show_format -show_streams -show_chapters " + name, "ffprobe"));
  }

  Samples samples;
};

TEST_CASE("WAV to WAV keeps every chunk as it is, on its side of the sound") {
  const std::string before =
      riff("bext", std::string(338, '\0') + words({123456}) + std::string(260, '\0')) +
      riff("iXML", "<BWFXML>" + std::string(200000, ' ') + "</BWFXML>");
  const std::string after =
      riff("smpl", words({0, 0, 125000, 57, 0, 0, 0, 1, 0, 0, 0, 10, 900, 0, 0})) +
      riff("acid", words({0, 60, 0, 8, 0x40004, 0x42f00000})) + riff("Cr8r", "odd") +
      riff("id3 ", "ID3\3\0\0\0\0\0\0"s) + named_cues(1500);
  const TaggedFolder folder(riff("PEAK", words({1, 0, 0, 0})) + before, after);
  for (const char* format : {"float", "pcm24"}) {
    CHECK(folder.convert("in.wav", "out.wav", format).empty());
    const std::string bytes = load_text(folder / "out.wav");
    CHECK(contains(bytes, before + "data"));
    CHECK(bytes.ends_with(after));
    CHECK(bytes.substr(4, 4) == words({bytes.size() - 8}));
    CHECK_FALSE(contains(bytes, "PEAK"));  // which holds the old peak and the time of day
  }
  CHECK(contains(folder.probe("out.wav"), "time_reference=123456"));
  CHECK(run_ffmpeg(folder, "-i out.wav -f u8 -").size() == 40001);

  const std::string warning = folder.convert("in.wav", "out.flac");
  for (const char* lost :
       {"out.flac has no place for", "iXML", "loop points", "metre", "'Cr8r'", "cue markers"}) {
    CHECK(contains(warning, lost));
  }
}

TEST_CASE("a WAV whose odd chunks lack their padding is read as the clean one") {
  const std::string title = "LIST" + words({15}) + "INFOINAM" + words({3}) + "ab\0"s;
  const std::string odd = "Cr8r" + words({3}) + "odd";
  const TaggedFolder folder(title + odd, odd + title);
  CHECK(folder.convert("in.wav", "out.wav").empty());
  CHECK(contains(load_text(folder / "out.wav"), title + '\0' + odd + '\0' + "data"));

  save_text(folder / "cut.wav", load_text(folder / "in.wav").substr(0, 2000));
  const AudioReader cut(folder / "cut.wav");
  CHECK((cut.read_all() == folder.samples.topRows(2000 - 44 - 34)).all());
}

TEST_CASE("loops, tempo and timecode pass between containers") {
  const std::string loop = words({0, 1, 10, 900, 0, 0});
  const TaggedFolder folder(
      riff("bext", std::string(338, '\0') + words({123456}) + std::string(260, '\0')),
      riff("smpl", words({0, 0, 0, 57, 3U << 30U, 0, 0, 1, 0}) + loop) +
          riff("acid", words({0, 60, 0, 8, 0x40004, 0x42f00000})));
  static_cast<void>(folder.convert("in.wav", "a.aiff"));
  const auto instrument = libsndfile_reads<SF_INSTRUMENT>(folder / "a.aiff", SFC_GET_INSTRUMENT);
  CHECK(instrument.basenote == 58);
  CHECK(instrument.detune == 25);
  CHECK(instrument.loops[0].start == 10);
  CHECK(instrument.loops[0].end == 901);

  CHECK(folder.convert("a.aiff", "b.wav").empty());
  const std::string bytes = load_text(folder / "b.wav");
  CHECK(contains(bytes, words({57, 3U << 30U, 0, 0, 1, 0}) + loop));
  CHECK(bytes.substr(bytes.find("bext") + 8 + 338, 4) == words({123456}));
  static_cast<void>(folder.convert("b.wav", "c.flac"));
  CHECK(contains(folder.probe("c.flac"), "time_reference=123456\n"));
  CHECK(contains(folder.probe("c.flac"), "bpm=120\n"));
}

TEST_CASE("an APE tag, the tempo of an M4A and a FLAC cue sheet are carried") {
  const TaggedFolder folder;
  run_ffmpeg(folder, "-i in.wav a.mp3 -metadata tmpo=97 a.m4a -sample_fmt s16 a.flac");
  const std::string item = words({3, 0}) + "Artist\0Ape"s;
  save_text(folder / "a.mp3", load_text(folder / "a.mp3") + item + "APETAGEX" +
                                  words({2000, item.size() + 32, 1, 0, 0, 0}));
  const std::string sheet = std::string(395, '\0') + '\1' + big_endian(700, 8) + '\2' +
                            std::string(26, '\0') + '\1' + big_endian(77, 8) + "\1\0\0\0"s;
  save_text(folder / "a.flac",
            load_text(folder / "a.flac").insert(42, '\5' + big_endian(sheet.size(), 3) + sheet));
  for (const auto& [from, to, text] :
       {std::tuple("a.mp3", "b.flac", "artist=ape\n"), std::tuple("a.m4a", "c.flac", "bpm=97\n"),
        std::tuple("a.flac", "d.wav", "start=777\n")}) {
    CHECK(rewrite(folder / from, folder / to).empty());
    CHECK(contains(folder.probe(to), text));
  }
}

TEST_CASE("an Ogg's description beside its comment, and every value of an M4A's tag, are carried") {
  const TaggedFolder folder;
  const std::string artists = "Ann" + std::string(16, '-') + "Bob";
  run_ffmpeg(folder, "-i in.wav -metadata artist=" + artists + " a.m4a");
  std::string m4a = load_text(folder / "a.m4a");
  const auto value = [](const std::string& text) {
    return big_endian(16 + text.size(), 4) + "data" + big_endian(1, 4) + big_endian(0, 4) + text;
  };
  const std::string both = value("Ann") + value("Bob");
  save_text(folder / "a.m4a", m4a.replace(m4a.find(value(artists)), both.size(), both));
  CHECK(rewrite(folder / "a.m4a", folder / "b.flac").empty());
  CHECK(contains(folder.probe("b.flac"), "artist=ann;bob\n"));
  CHECK(contains(load_text(folder / "b.flac"), "ARTIST=Bob"));

  // FFmpeg cannot write both, so a name is changed afterwards, and its page's checksum with it.
  for (const std::string name : {"a.ogg", "a.opus"}) {
    run_ffmpeg(folder, "-i in.wav -metadata XOMMENT=one -metadata comment=two " + name);
    std::string ogg = load_text(folder / name);
    const std::size_t at = ogg.find("XOMMENT");
    const std::size_t page = ogg.rfind("OggS", at);
    ogg.replace(at, 1, "C").replace(page + 22, 4, words({0}));
    std::uint32_t sum = 0;
    for (const unsigned char byte : ogg.substr(page, ogg.find("OggS", at) - page)) {
      sum ^= static_cast<std::uint32_t>(byte) << 24U;
      for (int bit = 0; bit < 8; ++bit) sum = (sum << 1U) ^ ((sum >> 31U) * 0x04c11db7U);
    }
    save_text(folder / name, ogg.replace(page + 22, 4, words({sum})));
    CHECK(rewrite(folder / name, folder / (name + ".flac")).empty());
    CHECK(contains(load_text(folder / (name + ".flac")), "COMMENT=one"));
    CHECK(contains(load_text(folder / (name + ".flac")), "DESCRIPTION=two"));
  }
}

TEST_CASE("a named layout in another order becomes WAV's") {
  const TaggedFolder folder;
  run_ffmpeg(folder, "-i in.wav -af 'pan=5.1|c0=c0' a.aiff");
  std::string bytes = load_text(folder / "a.aiff");
  constexpr std::uint64_t kCentreFirst = (124U << 16U) + 6;  // Core Audio's MPEG_5_1_D
  save_text(folder / "a.aiff",
            bytes.replace(bytes.find("CHAN") + 8, 4, big_endian(kCentreFirst, 4)));
  for (const char* name : {"b.wav", "b.aiff"}) {
    CHECK(rewrite(folder / "a.aiff", folder / name).empty());
    CHECK((load_audio(folder / name).col(2) == folder.samples.col(0)).all());
  }
}

TEST_CASE("RF64 keeps the chunks too") {
  const TaggedFolder folder(riff("iXML", "<BWFXML/>"), named_cues(2));
  const AudioReader source(folder / "in.wav");
  Outputs outputs(false);
  AudioOutputs audio(outputs, {});
  audio.add(folder / "out.wav", source, Index{1} << 31).write(folder.samples);
  audio.finish();
  outputs.commit();
  const std::string bytes = load_text(folder / "out.wav");
  CHECK(bytes.starts_with("RF64"));
  CHECK(bytes.substr(20, 8) == little_endian(bytes.size() - 8, 8));
  CHECK(contains(bytes, "<BWFXML/>"));
  CHECK(bytes.ends_with(named_cues(2)));
  CHECK((load_audio(folder / "out.wav") == folder.samples).all());
}

TEST_CASE("a tag in Windows-1252 becomes UTF-8") {
  const TaggedFolder folder(
      "", riff("LIST", "INFO" + riff("INAM", "Take\0"s) + riff("IART", "Zo\xe9\x80\0"s)));
  CHECK(folder.convert("in.wav", "out.flac").empty());
  CHECK(contains(folder.probe("out.flac"), "tag:artist=zoé€\n"));
}

TEST_CASE("a marker's name that is too long for AIFF is cut between letters") {
  std::string name;
  while (name.size() < 300) name += "é";
  const TaggedFolder folder("", riff("cue ", words({1, 1, 0}) + "data" + words({0, 0, 9})) +
                                    riff("LIST", "adtl" + riff("labl", words({1}) + name)));
  CHECK(contains(folder.convert("in.wav", "out.aiff"), "long marker names"));
  CHECK(contains(load_text(folder / "out.aiff"), "\xfe" + name.substr(0, 254) + '\0'));
}

TEST_CASE("tags and cover art pass from any container through every other") {
  const TaggedFolder folder;
  run_ffmpeg(folder, "-f lavfi -i color=s=16x16 -frames 1 cover.png");
  const std::string tags =
      "-map 0 -map 1 -c:v copy -disposition:v attached_pic -metadata title=étude -metadata album=a "
      "-metadata album_artist=b -metadata composer=c -metadata disc=2 -metadata date=1999 ";
  run_ffmpeg(folder,
             fmt::format("-i in.wav -i cover.png {0}-metadata take=7 a.flac {0}-c:a alac a.m4a "
                         "{0}-id3v2_version 3 a.mp3",
                         tags));
  const auto check = [&](const std::string& name) {
    const std::string found = folder.probe(name);
    for (const char* tag : {"title=étude\n", "album=a\n", "album_artist=b\n", "composer=c\n",
                            "disc=2\n", "date=1999\n", "attached_pic=1"}) {
      CHECK_MESSAGE(contains(found, tag), name, " lacks ", std::string(tag));
    }
    CHECK(contains(load_text(folder / name), load_text(folder / "cover.png")));
  };
  for (const auto& [from, to] : {std::pair("a.flac", "b.flac"), std::pair("b.flac", "c.wav"),
                                 std::pair("c.wav", "d.aiff"), std::pair("d.aiff", "e.aiff"),
                                 std::pair("e.aiff", "f.flac"), std::pair("a.m4a", "m4a.flac")}) {
    CHECK(folder.convert(from, to).empty());
  }
  CHECK(rewrite(folder / "a.mp3", folder / "mp3.flac").empty());
  for (const char* name : {"b.flac", "e.aiff", "f.flac", "m4a.flac", "mp3.flac"}) check(name);
  CHECK(contains(folder.probe("f.flac"), "take=7\n"));
  CHECK(contains(folder.probe("c.wav"), "album=a\n"));
}

TEST_CASE("markers pass between WAV and AIFF, and chapters become regions") {
  const TaggedFolder folder("", named_cues(3));
  CHECK(contains(folder.convert("in.wav", "a.aiff"), "no place for the regions' lengths\n"));
  const auto cues = libsndfile_reads<SF_CUES>(folder / "a.aiff", SFC_GET_CUE);
  CHECK(cues.cue_count == 3);
  CHECK(cues.cue_points[2].sample_offset == 60);
  CHECK(std::string(cues.cue_points[2].name) == "marker 3");
  CHECK(folder.convert("a.aiff", "b.wav").empty());
  CHECK(contains(folder.probe("b.wav"), "start=60\n"));
  CHECK(contains(folder.probe("b.wav"), "title=marker 3\n"));

  save_text(folder / "notes",
            ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=1\nEND=3\ntitle=solo\n");
  run_ffmpeg(folder, "-i in.wav -i notes -map_chapters 1 -c:a flac a.mka");
  CHECK(folder.convert("a.mka", "c.wav").empty());
  CHECK(contains(load_text(folder / "c.wav"), "data" + words({0, 0, 8000})));
  CHECK(contains(load_text(folder / "c.wav"), "solo\0\0ltxt"s + words({20, 1, 16000})));
}

TEST_CASE("the speakers stay named in every container") {
  const TaggedFolder folder;
  run_ffmpeg(folder,
             "-i in.wav -af 'pan=6.0|FC=c0' six.wav -af 'pan=5.1|FC=c0' five.ogg -af "
             "'pan=3.0|FC=c0' three.flac");
  const auto layout = [&](const char* from, const char* to) {
    CHECK(rewrite(folder / from, folder / to).empty());
    return run_ffmpeg(folder, "-show_entries stream=channel_layout -of csv=p=0 "s + to, "ffprobe");
  };
  CHECK(layout("six.wav", "a.flac") == "6.0\n");
  CHECK(layout("a.flac", "b.aiff") == "6.0\n");
  CHECK(layout("b.aiff", "c.wav") == "6.0\n");
  CHECK(layout("five.ogg", "d.wav") == "5.1\n");
  CHECK(layout("three.flac", "e.wav") == "3.0\n");
}

TEST_CASE("whatever the metadata's bytes are, the sound comes through") {
  const std::string chunks = named_cues(3) + riff("LIST", "INFO" + riff("INAM", "Take\0"s)) +
                             riff("id3 ", "ID3\3\0\0\0\0\0\x24TXXX\0\0\0\x08\0\0\0key\0\xe9t\xe9"s +
                                              "APIC\0\0\0\x08\0\0\1a\0\3\0\0xy"s);
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    std::string damaged = chunks;
    for (int n = 0; n < 4; ++n) {
      const auto at =
          static_cast<std::size_t>(random.uniform() * static_cast<double>(damaged.size()));
      damaged[at] = static_cast<char>(static_cast<int>(256 * random.uniform()));
    }
    const TaggedFolder folder("", damaged);
    for (const char* name : {"out.wav", "out.aiff", "out.flac"})
      static_cast<void>(folder.convert("in.wav", name));
  }
}

}  // namespace
}  // namespace stemfill::test
