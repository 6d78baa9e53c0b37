#include "stemfill/spectral/stft.h"

#include <numbers>

#include "spectral/array_stft.h"
#include "spectral/consistency.h"
#include "stemfill/core/parallel.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

Signal noise_signal(Index length, int seed) { return noise(length, 1, seed).cast<float>(); }

TEST_CASE("windows have SciPy's values") {
  // scipy.signal.get_window(name, 16)[3], and with fftbins=False
  CHECK(make_window(Window::kBlackman, 16)[3] == doctest::Approx(0.1720897));
  CHECK(make_window(Window::kHann, 16)[3] == doctest::Approx(0.3086583));
  CHECK(make_window(Window::kHamming, 16)[3] == doctest::Approx(0.3639656));
  CHECK(make_window(Window::kGaussian, 16)[3] == doctest::Approx(0.1724216));
  CHECK(make_window(Window::kHann, 16, true)[3] == doctest::Approx(0.3454915));
}

TEST_CASE("a window is its formula in every sample, at odd and long sizes too") {
  for (const Index size : {16, 17, 131072}) {
    for (const bool symmetric : {false, true}) {
      const double step = std::numbers::pi / static_cast<double>(symmetric ? size - 1 : size);
      const Waveform sine =
          (step * Waveform::LinSpaced(size, 0, static_cast<double>(size - 1))).sin();
      const Signal found = make_window(Window::kSqrtHann, size, symmetric);
      CHECK(((found.cast<double>() - sine).abs() < 1e-7).all());
    }
  }
}

TEST_CASE("the STFT is a direct sum over centred, zero-padded frames") {
  const StftSettings settings{.window = Window::kHann, .size = 30, .hop = 11, .offset = -4};
  const Signal signal = noise_signal(100, 1);
  const Stft stft(settings, signal.size());
  on_every_vector_target([&] {
    const Spectrogram found = stft.forward(signal);
    REQUIRE(found.cols() == 11);
    Eigen::ArrayXd errors(found.size());
    for (Index cell = 0; cell < found.size(); ++cell) {
      const Index bin = cell % found.rows();
      const Index start = cell / found.rows() * 11 - 4 - 15;
      std::complex<double> sum = 0;
      for (Index n = std::max<Index>(0, -start); n < 30 && start + n < 100; ++n) {
        sum += std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(bin * n) / 30) *
               static_cast<double>(signal[start + n] * stft.window()[n]);
      }
      errors[cell] = std::abs(sum - std::complex<double>(found(cell)));
    }
    CHECK((errors < 1e-6).all());
  });
}

TEST_CASE("the inverse STFT restores every sample, at any length") {
  for (const auto& [name, window] : kWindowNames) {
    for (const Index length : {1, 50, 256, 257, 40000}) {
      for (const StftSettings& settings :
           {StftSettings{window, 256, 128}, StftSettings{window, 255, 60, -59, true}}) {
        const Signal signal = noise_signal(length, 2);
        const Stft stft(settings, length);
        CHECK((stft.inverse(stft.forward(signal)) - signal).abs().maxCoeff() < 1e-6);
      }
    }
  }
}

TEST_CASE("the transforms on a caller's arrays equal Stft's") {
  for (const Index length : {1, 257, 40001}) {
    for (const StftSettings& settings :
         {StftSettings{Window::kHann, 256, 128}, StftSettings{Window::kHamming, 255, 200, -199},
          StftSettings{Window::kBlackman, 100, 7, -3, true, 51}}) {
      const Signal signal = noise_signal(length, 2);
      const Stft stft(settings, length);
      Spectrogram frames(stft.bins(), stft.frames());
      const auto read = [&](Index start, Eigen::Ref<Signal> samples) {
        samples = signal.segment(start, samples.size());
      };
      stft_into(settings, length, read, frames);
      CHECK((frames == stft.forward(signal)).all());

      frames *= random_grid(stft.bins(), stft.frames(), 3);  // no signal has this spectrogram
      Signal found(length);
      istft_into(settings, frames, found);
      CHECK(found.isApprox(stft.inverse(frames), 1e-5F));
    }
  }
}

TEST_CASE("weighing equals masking a stored spectrogram, on any number of threads") {
  const Signal signal = noise_signal(60000, 3);
  const Stft stft({Window::kHann, 128, 32}, signal.size());
  const Grid gains = random_grid(stft.bins(), stft.frames(), 4);
  Signal expected;
  with_threads(1, [&] { expected = stft.adjoint(stft.forward(signal) * gains); });
  with_threads(4, [&] { CHECK((stft.weigh(signal, gains) == expected).all()); });
}

TEST_CASE("STFT options are completed and checked") {
  const StftSettings defaults{Window::kHann, 2048, 512};
  StftOptions options;
  options.size = 1024;
  options.offset = 300;
  CHECK(options.over(defaults) == StftSettings{Window::kHann, 1024, 256, -212});
  options.hop = 1024;
  CHECK(contains(error_of([&] { std::ignore = options.over(defaults); }), "leaves gaps"));
  options.hop = 0;
  CHECK(contains(error_of([&] { std::ignore = options.over(defaults); }), "`hop` is 0"));
}

TEST_CASE("consistent synthesis restores the bins that it is told are unknown") {
  const Signal signal = noise_signal(4000, 5);
  const Stft stft({Window::kHann, 128, 32}, signal.size());
  const Grid known = (random_grid(stft.bins(), stft.frames(), 6) > 0.2F).cast<float>();
  const Spectrogram holed = stft.forward(signal) * known;
  const Signal plain = stft.inverse(holed);
  const Signal solved = consistent_signal(stft, holed, 1.001F - known, plain, 100);
  CHECK(snr(signal.cast<double>(), plain.cast<double>()) < 15);
  CHECK(snr(signal.cast<double>(), solved.cast<double>()) > 40);
}

TEST_CASE("a transform over some samples skips frames, but is exact at those samples") {
  const Signal signal = noise(2000, 1, 1).cast<float>();
  const Stft whole({Window::kHann, 64, 16}, signal.size());
  Eigen::ArrayX<bool> is_needed = Eigen::ArrayX<bool>::Constant(signal.size(), false);
  is_needed[0] = is_needed[777] = is_needed[1999] = true;
  const Grid gains = random_grid(whole.bins(), whole.frames(), 2);
  const Signal partial = whole.only_over(is_needed).weigh(signal, gains);
  CHECK((!is_needed || partial == whole.weigh(signal, gains)).all());
  CHECK((partial.segment(100, 600) == 0).all());
}

TEST_CASE("a padded FFT puts more bins between the same ones, and still inverts") {
  const Signal signal = noise(1000, 1, 1).cast<float>();
  const Stft padded({Window::kHann, 100, 25, 0, false, 100}, 1000);
  const Spectrogram spectrogram = padded.forward(signal);
  CHECK(spectrogram(Eigen::seq(0, Eigen::indexing::last, 2), Eigen::indexing::all)
            .isApprox(Stft({Window::kHann, 100, 25}, 1000).forward(signal), 1e-5F));
  CHECK(padded.inverse(spectrogram).isApprox(signal, 1e-5F));
}

}  // namespace
}  // namespace stemfill::test
