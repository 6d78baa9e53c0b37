#include "io/resampled_source.h"

#include <numbers>

#include "support/support.h"

namespace stemfill::test {

TEST_CASE("a resampled tone is that tone at the new rate, wherever a block starts") {
  const auto tone = [](int rate) -> Samples {
    return (Eigen::ArrayXd::LinSpaced(rate, 0, rate - 1) * (2 * std::numbers::pi * 440 / rate))
        .sin();
  };
  for (const auto& [from, to] :
       {std::pair(16000, 44100), {48000, 44100}, {44101, 8000}, {8000, 8000}}) {
    CAPTURE(from);
    const MemorySource original(tone(from), from);
    const ResampledSource resampled(original, to);
    CHECK(resampled.shape() == AudioShape{to, 1, to});
    CHECK(snr(tone(to).middleRows(1237, 3000), resampled.read(1237, 3000)) > 120);
  }
}

}  // namespace stemfill::test
