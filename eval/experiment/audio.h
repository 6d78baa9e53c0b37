#pragma once

// Chapter 6 of Wake (2024): the mixture of two sources is cut with ideal binary masks, and each
// stem is completed by plain KL-NMF, by both penalties at every weight, and by our default.

#include <memory>

#include "experiment/experiment.h"
#include "experiment/sweep.h"
#include "stemfill/io/audio.h"

namespace stemfill::experiment {

/// Uses the first channel of two `sources`, as the thesis does, and adds to `warnings` if they are
/// cut to 30 s. The sources need not outlive the experiment.
std::unique_ptr<Experiment> make_audio(const AudioSources& sources, const SweepOptions& options,
                                       std::vector<std::string>& warnings);

namespace audio {

enum Field { kGrid, kFit, kRank, kPenalty, kTrial, kSource, kSdr, kSir, kSar };
/// The rows of table 6.3 have settings of their own, which the grid need not hold.
enum Part { kTable, kSweep };
enum Fit { kNone, kPlain, kCosine, kL1, kDefault };
inline const std::vector<std::string> kFitNames{"none", "kl", "cosine", "l1", "default"};

/// table_6_3.csv, improvements.csv and the plots of improvement against rank and weight.
Findings findings_of(const Rows& rows, const std::vector<std::string>& sources);

/// Figure 6.7: singular_values.svg and singular_values.csv, of these power spectrograms.
std::vector<Document> singular_values(std::vector<Grid> powers,
                                      const std::vector<std::string>& sources);

}  // namespace audio
}  // namespace stemfill::experiment
