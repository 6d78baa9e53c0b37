#include "io/npy.h"
#include "support/support.h"

namespace stemfill::test {

TEST_CASE("matrix fills a labelled table and leaves the rest as it was") {
  const ScratchFolder folder;
  const std::string before = "name;a;b;c\r\nx;2,0;4;6\r\nw;1;2;3\r\ny;3;";
  const std::string after = ";9\r\nz;4;8;12\r\n";
  save_text(folder / "in.CSV", before + "NA" + after);
  const Outcome outcome = run_stemfill(folder, {"matrix", "in.CSV", "-o", "out.csv"});
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.out, "1 cell(s) of the 4 x 3 matrix that starts at row 2, column 2"));
  CHECK(contains(outcome.out, "Expected error"));
  const std::string text = load_text(folder / "out.csv");
  CHECK(text.starts_with(before));
  CHECK(text.ends_with(after));

  run_stemfill(folder, {"matrix", "in.CSV", "-o", "out.npy"});
  CHECK(std::abs(NpyReader(folder / "out.npy").read_matrix()(2, 1) - 6) < 0.3);
}

TEST_CASE("matrix writes as many digits as a column needs") {
  const ScratchFolder folder;
  const std::string before = "a,ms,day\n3,1700000000001,2460000.0001\n5,";
  const std::string after = "\n2,1700000000021,2460000.0003\n4,1700000000031,2460000.0004\n";
  save_text(folder / "in.csv", before + "," + after);
  run_stemfill(folder, {"matrix", "in.csv", "-o", "out.csv"});
  CHECK(load_text(folder / "out.csv") == before + "1700000000011,2460000.0002" + after);
}

TEST_CASE("matrix factorises a matrix that has no holes") {
  const ScratchFolder folder;
  const Grid values = random_grid(12, 1, 1).replicate(1, 7).rowwise() * random_grid(1, 7, 2).row(0);
  File file = File::create(folder / "in.npy", "in.npy");
  write_npy(file, values);
  const Outcome outcome =
      run_stemfill(folder, {"matrix", "in.npy", "-o", "out.npy", "--factors", "f", "--method", "kl",
                            "--rank", "1", "--iterations", "25", "--tolerance", "0"});
  CHECK(contains(outcome.out, "Nothing is missing"));
  CHECK(load_text(folder / "out.npy") == load_text(folder / "in.npy"));
  const Eigen::MatrixXd bases = NpyReader(folder / "f/W.npy").read_matrix();
  const Eigen::MatrixXd activations = NpyReader(folder / "f/H.npy").read_matrix();
  CHECK(bases.lazyProduct(activations).isApprox(values.matrix().cast<double>(), 1e-5));
  const std::string costs = load_text(folder / "f/cost.csv");
  CHECK(costs.starts_with("iteration,cost\n10,"));
  CHECK(contains(costs, "\n25,"));
}

TEST_CASE("matrix refuses bad input and writes nothing") {
  const ScratchFolder folder;
  save_text(folder / "in.csv", "1,2\n3,-4\n");
  const Outcome negative =
      run_stemfill(folder, {"matrix", "in.csv", "-o", "o.csv", "--factors", "f"});
  CHECK(negative.status == 1);
  CHECK(contains(negative.err, "in.csv, row 2, column 2"));
  save_text(folder / "in.csv", "1,2\n3,\n");
  CHECK(run_stemfill(folder, {"matrix", "in.csv", "-o", "o.csv", "--rank", "0"}).status == 2);
  CHECK(run_stemfill(folder, {"matrix", "in.csv", "-o", "o.xlsx"}).status == 2);
  CHECK(run_stemfill(folder, {"matrix", "in.csv", "-o", "in.csv", "--force"}).status == 1);
  CHECK(folder.files() == std::vector<std::string>{"in.csv"});
}

TEST_CASE("matrix refuses a .npy file without cells") {
  const ScratchFolder folder;
  for (const Index columns : {Index{2}, Index{1} << 40}) {
    save_text(folder / "in.npy", NpyHeader{.shape = {0, columns}, .big_endian = true}.bytes());
    CHECK(contains(run_stemfill(folder, {"matrix", "in.npy", "-o", "o.npy"}).err, "empty matrix"));
  }
}

}  // namespace stemfill::test
