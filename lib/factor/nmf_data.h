#pragma once

#include <functional>

#include "stemfill/core/array.h"
#include "stemfill/factor/divergence.h"

namespace stemfill {

/// A matrix to factorise, scaled to a mean of 1 and cut into the kernel's panels, once along its
/// rows and once along its columns. Two copies let both updates stream through memory, and let
/// every panel be updated alone, with no sums across threads.
///
/// Here a factor is stored as rank x (rows or columns), so the two are alike.
class NmfData {
 public:
  enum Side { kRows, kColumns };

  /// A run of one factor's rows (or columns) and the parts of its gradient, each count x rank.
  /// They are the top rows of three of the kernel's panels.
  struct Gradient {
    Index first;
    Eigen::Ref<Grid> own;
    Eigen::Ref<Grid> numerator;
    Eigen::Ref<Grid> denominator;
  };

  /// Throws if the data or the weights are not what factorize() asks for.
  NmfData(const Grid& data, const Grid& weights, Divergence divergence, bool needs_rows);

  /// What the data was divided by.
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] Index size(Side side) const { return side == kRows ? rows_ : columns_; }

  /// Calls `use` for each panel of `own`, from several threads.
  void gradients(Side side, const Grid& own, const Grid& other, double degrees_of_freedom,
                 const std::function<void(Gradient&)>& use) const;

  [[nodiscard]] double divergence(const Grid& bases, const Grid& activations,
                                  double degrees_of_freedom) const;

 private:
  struct Panels {
    Grid data;  ///< one panel per column
    Grid weights;
  };

  [[nodiscard]] Panels cut(Side side, const Grid& data, const Grid& weights) const;
  template <class Task>
  void for_each_panel(Side side, const Grid& own, const Grid& other, double degrees_of_freedom,
                      const Task& task) const;

  Divergence divergence_;
  Index rows_;
  Index columns_;
  Index width_;
  double scale_;
  std::array<Panels, 2> panels_;
};

}  // namespace stemfill
