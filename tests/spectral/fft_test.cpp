#include "spectral/fft.h"

#include <numbers>
#include <vector>

#include "spectral/negacyclic_fft.h"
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

// Modulo z^N + 1, for a `signal` of N samples.
Samples negacyclic_convolution(const Samples& signal, const Samples& filter) {
  const Index size = signal.rows();
  Samples sum = Samples::Zero(size, 1);
  for (Index lag = 0; lag < filter.rows(); ++lag) {
    sum.bottomRows(size - lag) += filter(lag) * signal.topRows(size - lag);
    sum.topRows(lag) -= filter(lag) * signal.bottomRows(lag);
  }
  return sum;
}

TEST_CASE("a product of negacyclic bins is a convolution that negates what wraps around") {
  for (const Index size : {128, 256, 512, 4096}) {
    const Samples signal = noise(size, 1, 1);
    const Samples filter = noise(100, 1, 2);
    const Samples expected = negacyclic_convolution(signal, filter);
    on_every_vector_target([&] {
      NegacyclicFft fft(size);
      std::vector<BinGroup> bins(size / 2 / BinGroup::kSize);
      std::vector<BinGroup> gains(bins.size());
      fft.forward(signal.col(0), bins.data());
      fft.forward(filter.col(0), gains.data());
      for (Index bin = 0; bin < size / 2; ++bin) {
        BinGroup& own = bins[bin / BinGroup::kSize];
        const BinGroup& gain = gains[bin / BinGroup::kSize];
        const Index n = bin % BinGroup::kSize;
        const auto product =
            std::complex(own.real[n], own.imag[n]) * std::complex(gain.real[n], gain.imag[n]);
        own.real[n] = product.real();
        own.imag[n] = product.imag();
      }
      CHECK(snr(expected, fft.inverse(bins.data())) > 290);
    });
  }
}

}  // namespace
}  // namespace stemfill::test
