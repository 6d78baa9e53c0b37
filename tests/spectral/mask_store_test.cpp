#include "stemfill/spectral/mask_store.h"

#include "support/support.h"

namespace stemfill::test {
namespace {

// A file as numpy.save writes it.
void save_numpy(const Path& path, std::string header, const std::string& values) {
  header.resize(117, ' ');
  save_text(path, std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" + values);
}

TEST_CASE("masks are read in either memory order, with channels first") {
  const ScratchFolder folder;
  const std::string values("\1\0\0\0\1\1\0\0\1\0\0\0", 12);
  save_numpy(folder / "c.npy", "{'descr': '|b1', 'fortran_order': False, 'shape': (2, 2, 3), }",
             values);
  save_numpy(folder / "f.npy", "{'descr': '|b1', 'fortran_order': True, 'shape': (2, 2, 3), }",
             values);
  CHECK((MaskFile(folder / "c.npy").read(0, 0, 3) == Grid{{1, 0, 0}, {0, 1, 1}}).all());
  CHECK((MaskFile(folder / "f.npy").read(0, 0, 3) == Grid{{1, 1, 1}, {0, 0, 0}}).all());
  CHECK((MaskFile(folder / "c.npy").read(1, 1, 4) == Grid{{0, 1, 1, 1}, {0, 0, 0, 0}}).all());
}

TEST_CASE("masks written in pieces read back whole") {
  const ScratchFolder folder;
  const std::vector<Grid> mask{random_grid(5, 7, 1), random_grid(5, 7, 2)};
  File file = File::create(folder / "m.npy", "m.npy");
  MaskWriter writer(file, 2, 5, 7, false);
  writer.write({mask[0].leftCols(3), mask[1].leftCols(3)});
  writer.write({mask[0].rightCols(4), mask[1].rightCols(4)});
  CHECK((MaskFile(folder / "m.npy").read(1, 0, 7) == mask[1]).all());
}

TEST_CASE("what is not a mask is refused") {
  const ScratchFolder folder;
  const auto error = [&](const std::string& header) {
    save_numpy(folder / "m.npy", header, std::string("\0\1\0\2", 4));
    return error_of([&] { std::ignore = MaskFile(folder / "m.npy").read(0, 0, 1); });
  };
  CHECK(contains(error("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1), }"),
                 "outside 0 to 1"));
  CHECK(
      contains(error("{'descr': '|u1', 'fortran_order': True, 'shape': (4,), }"), "bins x frames"));
  CHECK(contains(error("{'descr': '|u1', 'fortran_order': True, 'shape': (4, 9), }"), "too short"));
  CHECK(contains(error("{'descr': '<c8', 'fortran_order': True, 'shape': (1, 1), }"),
                 "real numbers"));
}

}  // namespace
}  // namespace stemfill::test
