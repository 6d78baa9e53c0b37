#include "spatial/wiener_filter.h"

#include "spatial/wiener_kernel.h"

namespace stemfill {

WienerFilter::WienerFilter(const Shape& shape, std::span<const SpatialCovariance> covariances)
    : shape_(shape),
      mixture_(shape.bins, shape.channels),
      powers_(shape.bins, shape.sources),
      means_(shape.bins, shape.wanted * shape.channels),
      variances_(shape.bins, shape.with_variances ? means_.cols() : 0) {
  for (const SpatialCovariance& covariance : covariances) {
    covariances_.push_back(covariance.entries().data());
  }
}

void WienerFilter::apply() {
  filter_wiener_frame({.bins = shape_.bins,
                       .channels = shape_.channels,
                       .sources = shape_.sources,
                       .wanted = shape_.wanted,
                       .mixture = mixture_.data(),
                       .powers = powers_.data(),
                       .covariances = covariances_.data(),
                       .means = means_.data(),
                       .variances = shape_.with_variances ? variances_.data() : nullptr});
}

}  // namespace stemfill
