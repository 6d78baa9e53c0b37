#pragma once

#include <optional>
#include <vector>

#include "spatial/fast_mnmf_kernel.h"
#include "spatial/microphone_spectra.h"

namespace stemfill {

/// Sources whose spatial covariances one matrix for each bin diagonalises (Sekiguchi, Bando,
/// Nugraha, Yoshii and Kawahara 2020). Output m of Q_f x_ft has the variance
///
///   y_ftm = sum_n g_fnm lambda_nft,   lambda_nft = sum_k w_nfk h_nkt
///
/// Each channel is taken to hold white noise of power delta as well, so that a silent or doubled
/// one does not make the fit singular. With p_ftm = |q_fm x_ft|^2 + delta |q_fm|^2, the cost is
///
///   sum_f weight_f sum_t (rho(sum_m p_ftm / y_ftm) + sum_m log y_ftm - 2 log |det Q_f|)
///
/// where rho(s) is s, or for Student's t (M + nu / 2) log(1 + 2 s / nu). Its slope pi weighs each
/// bin in the updates, of which none raises the cost. ILRMA (Kitamura, Ono, Sawada, Kameoka and
/// Saruwatari 2016) is the case g = I. The data should have a mean power of about 1 in each bin.
struct FastMnmf {
  Spectrogram diagonaliser;  ///< a row for each bin; Q_mj is column m * channels + j
  Grid gains;                ///< a row for each bin; g_nm is column n * channels + m
  Grid bases;                ///< a row for each bin; w_nk is column n * rank + k
  Grid activations;          ///< h_nkt is row k of column n * frames + t
  Signal weights;            ///< for each bin
  float noise = 0;           ///< delta
  std::optional<float> degrees_of_freedom{};

  [[nodiscard]] Index rank() const { return activations.rows(); }
  [[nodiscard]] Index sources() const { return bases.cols() / rank(); }

  /// Which of Q and W an update changes, in that order, before it changes H.
  struct Free {
    bool diagonaliser = true;
    bool bases = true;
  };
  void update(const MicrophoneSpectra& mixture, Free free);
  /// All bins are multiplied alike, as in FastMNMF2.
  void update_gains(const MicrophoneSpectra& mixture);

  [[nodiscard]] double cost(const MicrophoneSpectra& mixture) const;

  /// Q^-1, laid out as Q is.
  [[nodiscard]] Spectrogram remixing() const;
  /// Wiener's estimate of sum_n c_fn times source n, at some microphones: their rows of Q^-1
  /// diag(sum_n c_n g_n lambda_n / y) Q x. `shares` is c, and `rows` are columns of remixing().
  [[nodiscard]] std::vector<Spectrogram> images(const MicrophoneSpectra& mixture,
                                                const Grid& shares, const Spectrogram& rows) const;
};

}  // namespace stemfill
