// Any bytes are refused with an Error, or read as a matrix of the shape in their header.
//
// Sources: lib/io/npy.cpp lib/io/file.cpp

#include "io/npy.h"

#include <cstdlib>

#include "stemfill/core/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  stemfill::File file = stemfill::File::scratch();
  file.append(bytes, size);
  try {
    const stemfill::NpyReader reader(fmt::format("/dev/fd/{}", file.descriptor()));
    const Eigen::ArrayXXd matrix = reader.read_matrix();
    if (reader.header().shape != std::vector{matrix.rows(), matrix.cols()}) std::abort();
  } catch (const stemfill::Error&) {
    return 0;
  }
  return 0;
}
