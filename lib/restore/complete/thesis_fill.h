#pragma once

#include "stemfill/factor/nmf.h"
#include "stemfill/restore/complete/complete.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The NMF of `options.method`, with the settings of the thesis's Table 6.3 where none are given.
NmfOptions thesis_nmf(const CompleteOptions& options);

/// Wake (2024), chapter 6: masked NMF of the kept bins' power predicts that of the holes. The
/// thesis gives them no phase; here they take the mixture's.
Signal fill_by_nmf(const Stft& stft, const Spectrogram& mixture, const Grid& mask,
                   const NmfOptions& options, const Progress& progress);

}  // namespace stemfill
