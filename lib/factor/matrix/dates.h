#pragma once

// Dates that are written as numbers, such as 20240131.

#include "stemfill/core/array.h"

namespace stemfill {

/// Whether every value with a positive weight is one, from the years 1900 to 2099.
bool holds_dates(const Eigen::Ref<const Eigen::ArrayXd>& values,
                 const Eigen::Ref<const Eigen::ArrayXf>& weights);

/// The days since 1900 began. A number that is no date counts as the nearest one in its month.
double days_of(double date);
/// Back again, to the nearest day.
double date_of(double days);

}  // namespace stemfill
