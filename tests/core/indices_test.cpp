#include "core/indices.h"

#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("indices pick and sort elements, and equal ones keep their order") {
  using Indices = std::vector<Index>;
  const Eigen::Array4f values(2, 0, 2, 1);
  CHECK(indices_where(values > 0) == Indices{0, 2, 3});
  CHECK(sorting_indices(values) == Indices{1, 3, 0, 2});
  CHECK(sorting_indices(values, std::greater()) == Indices{0, 2, 3, 1});
  CHECK((every_nth_column(Grid{{1, 2, 3, 4, 5}}, 2) == Grid{{1, 3, 5}}).all());
}

}  // namespace
}  // namespace stemfill::test
