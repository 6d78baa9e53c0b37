#include "io/resampled_source.h"

#include <soxr.h>

#include <algorithm>
#include <numeric>

#include "stemfill/core/error.h"

namespace stemfill {

ResampledSource::ResampledSource(const AudioSource& original, int rate)
    : AudioSource(original.name(),
                  {rate, original.shape().channels,
                   ceil_div(original.shape().length * rate, original.shape().rate)}),
      original_(original) {}

void ResampledSource::fetch(Index start, Eigen::Ref<Samples> block) const {
  constexpr Index kFilterReach = 512;  // in samples at the lower rate
  const int from = original_.shape().rate;
  const int to = shape().rate;
  if (from == to) {
    block = original_.read(start, block.rows());
    return;
  }
  // The two grids meet once in each period, so the piece that is converted is whole periods.
  const Index period_in = from / std::gcd(from, to);
  const Index period_out = to / std::gcd(from, to);
  const Index margin = ceil_div(kFilterReach, std::min(period_in, period_out));
  const Index first = start / period_out - margin;
  const Index periods = ceil_div(start + block.rows(), period_out) + margin - first;
  const Samples input = original_.read(first * period_in, periods * period_in);

  const soxr_io_spec_t doubles = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_VHQ, 0);
  Eigen::ArrayXd output = Eigen::ArrayXd::Zero(periods * period_out);
  for (Index channel = 0; channel < block.cols(); ++channel) {
    const soxr_error_t error =
        soxr_oneshot(from, to, 1, input.col(channel).data(), input.rows(), nullptr, output.data(),
                     output.size(), nullptr, &doubles, &quality, nullptr);
    if (error != nullptr) {
      throw Error("{} cannot be resampled from {} to {} Hz: {}", name(), from, to, error);
    }
    block.col(channel) = output.segment(start - first * period_out, block.rows());
  }
}

}  // namespace stemfill
