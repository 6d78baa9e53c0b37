#pragma once

// A crest that was saturated before it clipped is lower than its flanks imply. Saturation is a
// static curve, so it shows below the rail too, and is fitted there by its BendLikelihood. Beyond
// the rail it is extrapolated, and a crest that is restored to over twice its true excess is worse
// than a clipped one. So among the curves that fit about as well, the one that ends lowest is
// taken.

#include "restore/repair/curve.h"
#include "restore/repair/flanks.h"

namespace stemfill {

/// The curve that `flanks` went through: the `known` one, and any further bends that they clearly
/// show once it is undone.
Curve fit_saturation(Flanks flanks, const Curve& known = {});

}  // namespace stemfill
