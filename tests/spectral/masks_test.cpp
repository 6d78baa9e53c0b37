#include "spectral/masks.h"

#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("masks share out every bin, ties and silence too") {
  const std::vector<Grid> powers{Grid{{3, 1, 0}}, Grid{{1, 1, 0}}};
  CHECK((binary_masks(powers)[0] == Grid{{1, 1, 1}}).all());
  CHECK((binary_masks(powers)[1] == 0).all());
  CHECK((wiener_masks(powers)[1] == Grid{{0.25F, 0.5F, 0.5F}}).all());
}

}  // namespace
}  // namespace stemfill::test
