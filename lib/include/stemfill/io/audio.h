#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

constexpr int kMaxRate = 768000;
constexpr Index kMaxChannels = 64;
constexpr Index kMaxStems = 64;

struct AudioShape {
  int rate = 0;  ///< Hz
  Index channels = 0;
  Index length = 0;  ///< samples per channel

  [[nodiscard]] double seconds() const { return static_cast<double>(length) / rate; }
  bool operator==(const AudioShape&) const = default;
};

/// A recording that is read block by block, in any order and from any thread.
class AudioSource {
 public:
  AudioSource(const AudioSource&) = delete;
  AudioSource& operator=(const AudioSource&) = delete;
  virtual ~AudioSource() = default;

  /// What messages call this recording.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const AudioShape& shape() const { return shape_; }

  /// `count` frames from `start`, with zeros outside the recording. Throws on NaN or infinity.
  [[nodiscard]] Samples read(Index start, Index count) const;
  [[nodiscard]] Samples read_all() const { return read(0, shape_.length); }

 protected:
  /// Throws if the recording is empty or past the limits above.
  AudioSource(std::string name, const AudioShape& shape);

  /// Fills `block` with the frames from `start`, all of which exist.
  virtual void fetch(Index start, Eigen::Ref<Samples> block) const = 0;

 private:
  std::string name_;
  AudioShape shape_;
};

/// Where a recording is written, block after block, from one thread at a time.
class AudioSink {
 public:
  AudioSink() = default;
  AudioSink(const AudioSink&) = delete;
  AudioSink& operator=(const AudioSink&) = delete;
  virtual ~AudioSink() = default;

  virtual void write(const Eigen::Ref<const Samples>& block) = 0;
};

using AudioSources = std::vector<const AudioSource*>;
using AudioSinks = std::vector<AudioSink*>;

/// A recording held in memory.
class MemorySource final : public AudioSource {
 public:
  MemorySource(Samples samples, int rate, std::string name = "the audio")
      : AudioSource(std::move(name), {rate, samples.cols(), samples.rows()}),
        samples_(std::move(samples)) {}

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    block = samples_.middleRows(start, block.rows());
  }

  Samples samples_;
};

/// Collects a recording of known shape in memory.
class MemorySink final : public AudioSink {
 public:
  explicit MemorySink(const AudioShape& shape) : samples_(shape.length, shape.channels) {}

  void write(const Eigen::Ref<const Samples>& block) override;

  [[nodiscard]] const Samples& samples() const { return samples_; }
  [[nodiscard]] Samples take() { return std::move(samples_); }

 private:
  Samples samples_;
  Index written_ = 0;
};

/// Borrows each element of a container of sources, or of smart pointers to them.
template <class Container>
AudioSources sources_of(const Container& owned) {
  AudioSources sources;
  for (const auto& source : owned) {
    if constexpr (requires { *source; }) {
      sources.push_back(&*source);
    } else {
      sources.push_back(&source);
    }
  }
  return sources;
}

/// The same for sinks.
template <class Container>
AudioSinks sinks_of(Container& owned) {
  AudioSinks sinks;
  for (auto& sink : owned) sinks.push_back(&sink);
  return sinks;
}

/// The shape of the longest of `sources`. Throws, naming two of them, if their rates or channel
/// counts disagree or their lengths differ by more than `slack` samples.
AudioShape common_shape(const AudioSources& sources, Index slack);

}  // namespace stemfill
