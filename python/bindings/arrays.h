#pragma once

// NumPy arrays as the library's sources, sinks and matrices.

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <memory>

#include "bindings.h"
#include "stemfill/io/audio.h"

namespace stemfill::python {

/// float32 or float64, with any strides.
using Table = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
/// Samples x channels, behind what messages call it.
using Recording = std::pair<std::string, Table>;
using Recordings = std::vector<Recording>;

/// An uninitialised array in C order. NumPy allocates it, and so asks for huge pages.
nb::object new_array(const std::vector<Index>& shape, const char* dtype);

/// Fills `block` with the values of `table` from a row and a column on.
template <class Block>
void copy_block(const Table& table, Index first_row, Index first_column, Block& block) {
  // Short runs of rows keep both sides in the cache when their orders differ.
  constexpr Index kRun = 1024;
  const auto copy_in_steps = [&](const auto* data, auto step) {
    using Value = typename Block::Scalar;
    for (Index top = 0; top < block.rows(); top += kRun) {
      const Index count = std::min(kRun, block.rows() - top);
      for (Index column = 0; column < block.cols(); ++column) {
        const auto* from =
            data + (first_row + top) * step + (first_column + column) * table.stride(1);
        Value* to = &block(top, column);
        for (Index row = 0; row < count; ++row) to[row] = static_cast<Value>(from[row * step]);
      }
    }
  };
  // Only a constant step is vectorised, so mono and stereo get their own.
  const auto copy = [&](const auto* data) {
    if (table.stride(0) == 1) return copy_in_steps(data, std::integral_constant<Index, 1>());
    if (table.stride(0) == 2) return copy_in_steps(data, std::integral_constant<Index, 2>());
    copy_in_steps(data, table.stride(0));
  };
  if (table.dtype() == nb::dtype<float>()) return copy(static_cast<const float*>(table.data()));
  copy(static_cast<const double*>(table.data()));
}

/// A copy as an Eigen array.
template <class Matrix>
Matrix matrix_of(const Table& table) {
  Matrix matrix(table.shape(0), table.shape(1));
  copy_block(table, 0, 0, matrix);
  return matrix;
}

/// Hands an Eigen array over to NumPy, without a copy.
template <class Matrix>
nb::object array_of(Matrix matrix) {
  auto* kept = new Matrix(std::move(matrix));
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<Matrix*>(held); });
  return nb::ndarray<nb::numpy, typename Matrix::Scalar, nb::f_contig>(
             kept->data(),
             {static_cast<std::size_t>(kept->rows()), static_cast<std::size_t>(kept->cols())},
             owner)
      .cast();
}

/// Reads the caller's array in place, block by block.
class ArraySource final : public AudioSource {
 public:
  ArraySource(const Recording& recording, int rate);

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    copy_block(samples_, start, 0, block);
  }

  Table samples_;
};

std::deque<ArraySource> array_sources(const Recordings& recordings, int rate);

/// For an input that may be left out.
inline const AudioSource* first_or_null(const std::deque<ArraySource>& sources) {
  return sources.empty() ? nullptr : &sources.front();
}

/// Recordings of one shape, written into one new array: recordings x samples x channels.
class ArraySinks {
 public:
  /// The array is float32 if all of `origins` are, and float64 otherwise.
  ArraySinks(Index count, const AudioShape& shape, const Recordings& origins);
  ArraySinks(Index count, const AudioShape& shape, bool is_single);

  [[nodiscard]] const nb::object& array() const { return array_; }
  [[nodiscard]] const AudioSinks& sinks() const { return sinks_; }

 private:
  template <class Value>
  void allocate(Index count, const AudioShape& shape, const char* dtype);

  nb::object array_;
  std::vector<std::unique_ptr<AudioSink>> owned_;
  AudioSinks sinks_;
};

/// The first value of an array from new_array().
template <class Value>
Value* values_of(const nb::object& array) {
  return nb::cast<nb::ndarray<Value, nb::c_contig>>(array, false).data();
}

}  // namespace stemfill::python
