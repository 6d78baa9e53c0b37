#pragma once

#include <optional>

#include "stemfill/core/names.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {

/// The models that users choose by name. Each command takes those that suit it.
enum class Method { kKl, kIs, kEuclidean, kT, kCosine, kL1, kPsdtf, kTPsdtf, kFastMnmf, kIlrma };
inline constexpr Names<Method, 10> kMethodNames{{{"kl", Method::kKl},
                                                 {"is", Method::kIs},
                                                 {"euclidean", Method::kEuclidean},
                                                 {"t", Method::kT},
                                                 {"cosine", Method::kCosine},
                                                 {"l1", Method::kL1},
                                                 {"psdtf", Method::kPsdtf},
                                                 {"t-psdtf", Method::kTPsdtf},
                                                 {"fastmnmf", Method::kFastMnmf},
                                                 {"ilrma", Method::kIlrma}}};
/// Those that are kinds of NMF.
inline constexpr Names<Method, 6> kNmfMethodNames{{kMethodNames[0], kMethodNames[1],
                                                   kMethodNames[2], kMethodNames[3],
                                                   kMethodNames[4], kMethodNames[5]}};

/// Options with the divergence and penalty of a kind of NMF. Methods that name no penalty get the
/// ridge, which does nothing until it is given a weight.
inline NmfOptions nmf_options_for(Method method) {
  value_of(kNmfMethodNames, name_of(kMethodNames, method), "`method`");  // throws for others
  NmfOptions options;
  options.penalty = Penalty::kRidge;
  if (method == Method::kIs) options.divergence = Divergence::kItakuraSaito;
  if (method == Method::kEuclidean) options.divergence = Divergence::kEuclidean;
  if (method == Method::kT) options.divergence = Divergence::kStudentT;
  if (method == Method::kCosine) options.penalty = Penalty::kCosine;
  if (method == Method::kL1) options.penalty = Penalty::kL1;
  return options;
}

/// Throws a UsageError if degrees of freedom were given for another kind of NMF than Student's t.
inline void require_use_for_nu(std::optional<double> nu, std::optional<Method> method) {
  if (nu && method != Method::kT) throw UsageError("`nu` goes with `method=t` only");
}

}  // namespace stemfill
