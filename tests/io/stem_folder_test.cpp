#include "stemfill/io/stem_folder.h"

#include "support/support.h"

namespace stemfill::test {
namespace {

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

TEST_CASE("songs are the folders of stems and the stem files, one or two deep") {
  const ScratchFolder folder;
  for (const char* name : {"test/B/bass.wav", "test/A.stem.mp4", "C/bass.flac", "C/old/bass.wav",
                           "x/y/deep/bass.wav", ".git/a.wav", "notes/a.txt", "clip.mov"}) {
    save_text(folder / name, "");
  }
  std::vector<Path> names;
  for (const Song& song : list_songs(folder.path())) names.push_back(song.name);
  CHECK(names == std::vector<Path>{"C", "test/A", "test/B"});
  CHECK(list_songs(folder / "C").empty());
  CHECK(list_recordings(folder.path()) == std::vector{folder / "clip.mov"});
}

}  // namespace
}  // namespace stemfill::test
