#include "experiment/chords.h"

#include <numbers>

#include "experiment/recordings.h"
#include "io/text.h"
#include "stemfill/separate/separation.h"

namespace stemfill::experiment {
namespace chords {
namespace {

constexpr Index kNotes = 3;
constexpr double kNoteSeconds = 1.2;
// Which notes sound in each stretch, one bit for each.
constexpr std::array<unsigned, 7> kChords{0b001, 0b010, 0b100, 0b011, 0b101, 0b110, 0b111};

// A struck string: its partials are slightly sharp, and the higher ones die sooner.
Recordings synthesised_notes() {
  constexpr int kRate = 16000;
  constexpr int kPartials = 12;
  constexpr double kInharmonicity = 4e-4;
  const Index length = std::lround(kNoteSeconds * kRate);
  const Eigen::ArrayXd time = Eigen::ArrayXd::LinSpaced(length, 0, kNoteSeconds);
  const Eigen::ArrayXd fades = (200 * time).min(50 * (kNoteSeconds - time)).min(1);
  Recordings notes;
  for (const double pitch : {261.63, 329.63, 392.0}) {
    Samples note = Samples::Zero(length, 1);
    for (int partial = 1; partial <= kPartials; ++partial) {
      const double frequency = pitch * partial * std::sqrt(1 + kInharmonicity * partial * partial);
      note += (2 * std::numbers::pi * frequency * time).sin() *
              (-(1.5 + 0.3 * partial) * time).exp() / partial;
    }
    // On a 16-bit grid, so that machines whose sines differ in the last bit share a journal.
    notes.emplace_back((0x1p12 * fades * note).round() * 0x1p-15, kRate, "synthesised");
  }
  return notes;
}

struct Instrument {
  Recordings parts;
  Recordings mixture;

  Instrument(const Recordings& notes, Index first) {
    const auto [rate, channels, length] = notes[first].shape();
    Samples sum = Samples::Zero(length * std::ssize(kChords), 1);
    for (Index note = 0; note < kNotes; ++note) {
      Samples part = Samples::Zero(sum.rows(), 1);
      for (Index chord = 0; chord < std::ssize(kChords); ++chord) {
        if ((kChords[chord] >> note & 1U) == 0) continue;
        part.middleRows(chord * length, length) = notes[first + note].read_all();
      }
      sum += part;
      parts.emplace_back(std::move(part), rate);
    }
    mixture.emplace_back(std::move(sum), rate);
  }
};

// What the names of an instrument's notes start with: "piano" for piano_C4, piano_E4 and piano_G4.
std::string instrument_name(const Recordings& notes, Index first) {
  std::string name = Path(notes[first].name()).stem();
  for (Index note = first + 1; note < first + kNotes; ++note) {
    const std::string other = Path(notes[note].name()).stem();
    name.resize(first_letters(name, std::ranges::mismatch(name, other).in1 - name.begin()).size());
  }
  name.erase(name.find_last_not_of(" _-.") + 1);
  return name.empty() ? fmt::format("instrument {}", first / kNotes + 1) : name;
}

Sweep grid_of(const SweepOptions& options) {
  const Sweep quick{.degrees_of_freedom = {1, 5, 100, 1000}, .trials = 3};
  const Sweep full{.degrees_of_freedom = {0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 1e4},
                   .trials = 10};
  return (options.full ? full : quick).with(options);
}

class ChordsExperiment final : public Experiment {
 public:
  ChordsExperiment(const Recordings& notes, Sweep sweep, bool is_exact)
      : sweep_(std::move(sweep)), is_exact_(is_exact), fingerprint_(fingerprint(notes)) {
    for (Index first = 0; first < std::ssize(notes); first += kNotes) {
      instruments_.emplace_back(notes, first);
      names_.push_back(instrument_name(notes, first));
    }
    freedoms_.push_back(HUGE_VAL);
  }

  [[nodiscard]] std::string settings() const override {
    return fmt::format("chords {} {} exact {}", fingerprint_, sweep_.describe(), is_exact_);
  }

  [[nodiscard]] Columns columns() const override {
    return {{"instrument", names_},
            {"method", kFitNames},
            {"nu"},
            {"trial"},
            {"note"},
            {"sdr"},
            {"sir"},
            {"sar"}};
  }

  [[nodiscard]] Index jobs() const override {
    return 2 * std::ssize(freedoms_) * sweep_.trials * std::ssize(instruments_);
  }

  [[nodiscard]] Cells measure(Index job, const Progress& progress) const override {
    GridPlace place(job);
    const Index trial = place.next(sweep_.trials);
    const double freedom = place.next(freedoms_);
    const bool is_psdtf = place.next(2) == 1;
    const Index number = place.next(std::ssize(instruments_));
    const Fit gaussian = is_psdtf ? kPsdtf : kIs;
    const Fit student = is_psdtf ? kTPsdtf : kT;
    const Fit fit = std::isinf(freedom) ? gaussian : student;

    const Instrument& instrument = instruments_[number];
    const MemorySource& mixture = instrument.mixture.front();
    SeparationOptions options = options_of(fit, mixture.shape().rate);
    if (fit == student) options.degrees_of_freedom = freedom;
    options.seed = sweep_.seed + trial;
    const Recordings stems = collect(mixture.shape(), kNotes, [&](const AudioSinks& sinks) {
      Separation(mixture, {}, options).run(sinks, progress);
    });
    Cells cells;
    for (Index note = 1;
         const Scores& ratios : scores_of(instrument.parts, stems, Pairing::kBest)) {
      add_cells(cells, number, fit, freedom, trial, note++, ratios[Metric::kSdr],
                ratios[Metric::kSir], ratios[Metric::kSar]);
    }
    return cells;
  }

  [[nodiscard]] Findings interpret(const Rows& rows) const override {
    return findings_of(rows, names_);
  }

 private:
  [[nodiscard]] SeparationOptions options_of(Fit fit, int rate) const {
    SeparationOptions options;
    options.method = value_of(kMethodNames, kFitNames[fit], "method");
    options.sources = options.rank = kNotes;
    options.restarts = 1;
    options.iterations = sweep_.iterations;
    if (!is_exact_) return options;
    // 512 samples and a hop of 160 at 16 kHz.
    options.stft.window = Window::kGaussian;
    options.stft.size = window_size_near(0.032, rate);
    options.stft.hop = *options.stft.size * 5 / 16;
    if (options.asks_for_psdtf()) options.band = kFullBand;
    return options;
  }

  Sweep sweep_;
  Values freedoms_ = sweep_.degrees_of_freedom;  // then infinity, which is the Gaussian model
  bool is_exact_;
  std::string fingerprint_;
  std::deque<Instrument> instruments_;
  std::vector<std::string> names_;
};

}  // namespace
}  // namespace chords

std::unique_ptr<Experiment> make_chords(const AudioSources& notes, const SweepOptions& options,
                                        std::vector<std::string>& warnings) {
  Sweep sweep = chords::grid_of(options);
  if (notes.size() % chords::kNotes != 0) {
    throw UsageError("the chords experiment needs 3 notes for each instrument, but got {} file(s)",
                     notes.size());
  }
  return std::make_unique<chords::ChordsExperiment>(
      notes.empty() ? chords::synthesised_notes()
                    : first_channels(notes, chords::kNoteSeconds, warnings),
      std::move(sweep), options.full);
}

}  // namespace stemfill::experiment
