#pragma once

// The test of Yoshii, Itoyama and Goto: three notes sound alone, in pairs and together, and are
// separated by IS-NMF, t-NMF, PSDTF and t-PSDTF, each carrying on from one KL-NMF fit.

#include <memory>

#include "experiment/experiment.h"
#include "experiment/sweep.h"
#include "stemfill/io/audio.h"

namespace stemfill::experiment {

/// `notes` are three recordings for each instrument, of whose first channel 1.2 s are
/// used. Without any, C4, E4 and G4 are synthesised. The sources need not outlive the experiment.
std::unique_ptr<Experiment> make_chords(const AudioSources& notes, const SweepOptions& options,
                                        std::vector<std::string>& warnings);

namespace chords {

enum Field { kInstrument, kFit, kFreedom, kTrial, kNote, kSdr, kSir, kSar };
enum Fit { kIs, kT, kPsdtf, kTPsdtf };
inline const std::vector<std::string> kFitNames{"is", "t", "psdtf", "t-psdtf"};

/// summary.csv, and the SDR against the degrees of freedom.
Findings findings_of(const Rows& rows, const std::vector<std::string>& instruments);

}  // namespace chords
}  // namespace stemfill::experiment
