#include "arrays.h"

#include <algorithm>

#include "stemfill/core/error.h"

namespace stemfill::python {
namespace {

template <class Value>
class InterleavingSink final : public AudioSink {
 public:
  InterleavingSink(Value* first, Index count) : next_(first), end_(first + count) {}

  void write(const Eigen::Ref<const Samples>& block) override {
    if (block.size() > end_ - next_) throw Error("the audio written does not fit its array");
    for (Index channel = 0; channel < block.cols(); ++channel) {
      for (Index frame = 0; frame < block.rows(); ++frame) {
        next_[frame * block.cols() + channel] = static_cast<Value>(block(frame, channel));
      }
    }
    next_ += block.size();
  }

 private:
  Value* next_;
  Value* end_;
};

}  // namespace

nb::object new_array(const std::vector<Index>& shape, const char* dtype) {
  return nb::module_::import_("numpy").attr("empty")(shape, dtype);
}

ArraySource::ArraySource(const Recording& recording, int rate)
    : AudioSource(recording.first, {rate, static_cast<Index>(recording.second.shape(1)),
                                    static_cast<Index>(recording.second.shape(0))}),
      samples_(recording.second) {}

std::deque<ArraySource> array_sources(const Recordings& recordings, int rate) {
  std::deque<ArraySource> sources;
  for (const Recording& recording : recordings) sources.emplace_back(recording, rate);
  return sources;
}

template <class Value>
void ArraySinks::allocate(Index count, const AudioShape& shape, const char* dtype) {
  array_ = new_array({count, shape.length, shape.channels}, dtype);
  const Index size = shape.length * shape.channels;
  for (Index index = 0; index < count; ++index) {
    owned_.push_back(
        std::make_unique<InterleavingSink<Value>>(values_of<Value>(array_) + index * size, size));
    sinks_.push_back(owned_.back().get());
  }
}

ArraySinks::ArraySinks(Index count, const AudioShape& shape, const Recordings& origins)
    : ArraySinks(count, shape, std::ranges::all_of(origins, [](const Recording& origin) {
                   return origin.second.dtype() == nb::dtype<float>();
                 })) {}

ArraySinks::ArraySinks(Index count, const AudioShape& shape, bool is_single) {
  if (is_single) {
    allocate<float>(count, shape, "float32");
  } else {
    allocate<double>(count, shape, "float64");
  }
}

}  // namespace stemfill::python
