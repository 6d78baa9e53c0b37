#include "spectral/fft.h"

#include <numbers>

#include "support/support.h"

namespace stemfill::test {
namespace {

TEST_CASE("the real FFT is the DFT at any size, on every vector target") {
  on_every_vector_target([] {
    for (const Index size : {2, 6, 15, 64, 250}) {
      const Samples signal = noise(size, 1, 1);
      RealFft<float> fft(size);
      fft.time() = signal.cast<float>();
      fft.forward();
      for (Index k = 0; k <= size / 2; ++k) {
        std::complex<double> sum = 0;
        for (Index n = 0; n < size; ++n) {
          sum += signal(n) * std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k * n) /
                                                 static_cast<double>(size));
        }
        CHECK(std::abs(Complex(sum) - fft.bins()[k]) < 1e-5);
      }
      fft.backward();
      CHECK(snr(signal, fft.time().cast<double>() / size) > 120);
    }
  });
}

TEST_CASE("a product of negacyclic bins is a delay that negates what wraps around") {
  constexpr Index kSize = 44;
  const Samples signal = noise(kSize, 1, 1);
  Samples expected(kSize, 1);
  expected << -signal.bottomRows(3), signal.topRows(kSize - 3);
  on_every_vector_target([&] {
    NegacyclicFft fft(kSize);
    const auto storage = make_fft_buffer<std::complex<double>>(kSize);
    auto bins = Eigen::ArrayXXcd::Map(storage.get(), kSize / 2, 2);
    fft.forward(signal.col(0), &bins(0, 0));
    fft.forward(Eigen::Array4d(0, 0, 0, 1), &bins(0, 1));
    bins.col(0) *= bins.col(1);
    CHECK(snr(expected, fft.inverse(bins.data())) > 290);
  });
}

}  // namespace
}  // namespace stemfill::test
