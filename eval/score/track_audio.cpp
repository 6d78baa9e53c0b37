#include "score/track_audio.h"

#include "io/stem_file.h"

namespace stemfill {
namespace {

class SixteenBitSource final : public AudioSource {
 public:
  explicit SixteenBitSource(const AudioSource& exact)
      : AudioSource(exact.name(), exact.shape()), exact_(exact) {}

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    constexpr double kFullScale = 32768;
    block = (exact_.read(start, block.rows()) * kFullScale)
                .rint()
                .max(-kFullScale)
                .min(kFullScale - 1) /
            kFullScale;
  }

  const AudioSource& exact_;
};

}  // namespace

TrackAudio::TrackAudio(const std::vector<const Track*>& systems)
    : TrackAudio(systems, OpenFiles()) {}

TrackAudio::TrackAudio(const std::vector<const Track*>& systems, const TrackAudio& earlier)
    : TrackAudio(systems, earlier.files_) {}

TrackAudio::TrackAudio(const std::vector<const Track*>& systems, const OpenFiles& at_hand) {
  std::vector<Path> missing;
  for (const Track* track : systems) {
    for (const Path& path : paths_.emplace_back(files_of(*track)).all()) {
      if (at_hand.contains(path)) files_[path] = at_hand.at(path);
      if (files_.try_emplace(path).second) missing.push_back(path);
    }
  }
  for (std::size_t place = 0; std::unique_ptr<AudioReader> & reader : open_audio(missing)) {
    const Path& path = missing[place++];
    OpenFile& file = files_[path];
    file.source = file.reader = std::move(reader);
    if (is_stem_file(path.parent_path()))
      file.source = std::make_shared<SixteenBitSource>(*file.reader);
  }
  const auto sources = [&](const std::vector<Path>& paths) {
    AudioSources found;
    for (const Path& path : paths) found.push_back(files_.at(path).source.get());
    return found;
  };
  for (const TrackFiles& paths : paths_) {
    inputs_.push_back({sources(paths.references), sources(paths.estimates), sources(paths.baseline),
                       paths.mixture ? sources({*paths.mixture}).front() : nullptr});
  }
}

std::vector<std::string> TrackAudio::warnings(std::size_t system) const {
  std::vector<std::string> all;
  for (const Path& path : paths_[system].all()) {
    std::ranges::copy(files_.at(path).reader->warnings(), std::back_inserter(all));
  }
  return all;
}

}  // namespace stemfill
