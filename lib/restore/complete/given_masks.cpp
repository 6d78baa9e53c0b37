#include "restore/complete/given_masks.h"

#include <algorithm>

#include "restore/complete/lone_stem.h"
#include "restore/complete/mask_recovery.h"

namespace stemfill {
namespace {

bool is_soft(const Grid& mask) {
  constexpr float kMaxShare = 0.01F;
  return (mask > 0.02F && mask < 0.98F).cast<float>().mean() > kMaxShare;
}

// A stem alone cannot tell a symmetric window from a periodic one.
std::vector<StftSettings> windows_for(StftSettings grid, const StftOptions& known, bool is_lone) {
  std::vector<StftSettings> choices;
  for (const auto& [name, window] : kWindowNames) {
    for (const bool symmetric : {false, true}) {
      grid.window = window;
      grid.symmetric = symmetric;
      if (window == known.window.value_or(window) && grid.is_invertible() &&
          (symmetric == known.symmetric || (symmetric && !is_lone))) {
        choices.push_back(grid);
      }
    }
  }
  return choices;
}

}  // namespace

GivenMasks::GivenMasks(const CompleteInputs& inputs, const AudioShape& shape,
                       const StftOptions& known)
    : inputs_(inputs), length_(shape.length), known_(known) {
  const std::size_t stems = inputs.stems.size();
  if (inputs.masks.size() != stems &&
      (inputs.masks.size() != stems - 1 || inputs.mixture != nullptr)) {
    throw UsageError("there are {} stem(s) but {} mask(s); give one mask for each stem, in order",
                     stems, inputs.masks.size());
  }
  const MaskSource& first = *inputs.masks.front();
  grids_ = grids_for(first);
  for (const MaskSource* mask : inputs.masks) {
    std::erase_if(grids_, [&](const StftSettings& grid) {
      return mask->bins() != grid.bins() || !lead(grid, mask->frames());
    });
    if (grids_.empty()) {
      throw Error("{} is {} x {}, but {} is {} x {}; they must come from one STFT", mask->name(),
                  mask->bins(), mask->frames(), first.name(), first.bins(), first.frames());
    }
    if (mask->channels() != 1 && mask->channels() != shape.channels) {
      throw Error("{} has {} channels, but the stems have {}; put channels first", mask->name(),
                  mask->channels(), shape.channels);
    }
  }
}

// How many frames of our grid come before the first of a mask's `frames`, if so many suit the grid.
std::optional<Index> GivenMasks::lead(const StftSettings& grid, Index frames) const {
  const Index ours = grid.frames(length_);
  const Index offset = known_.offset.value_or(0);
  if (frames == ours) return 0;
  // SciPy's ShortTimeFFT has every frame that touches the signal.
  const Index early = ceil_div(grid.size - grid.size / 2, grid.hop) - 1;
  const Index touching = early + ceil_div(length_ + grid.size / 2, grid.hop);
  if (offset == 0 && frames > ours && (frames == touching || frames + 1 == touching)) return -early;
  // librosa's and PyTorch's masks may be a frame short. Frames that are not centred stop as early
  // as they start late, and the mask of trimmed audio may go on.
  const Index before = offset > 0 ? ceil_div(offset, grid.hop) : offset / grid.hop;
  const Index missing = ours - before - frames;
  if ((missing < 0 && offset >= 0) || missing > 1 + std::max<Index>(before, 0)) return std::nullopt;
  return before;
}

std::vector<StftSettings> GivenMasks::grids_for(const MaskSource& mask) const {
  constexpr std::size_t kMostGrids = 12;
  StftOptions options = known_;
  const Index even = 2 * (mask.bins() - 1);
  options.fft_size = known_.fft_size.value_or(known_.size == even + 1 ? even + 1 : even);
  options.size = known_.size.value_or(*options.fft_size);
  std::vector<StftSettings> grids;
  const bool is_usable = *options.size >= kMinWindowSize && *options.size <= *options.fft_size &&
                         *options.fft_size <= kMaxWindowSize &&
                         *options.fft_size / 2 + 1 == mask.bins();
  for (Index hop = ceil_div(*options.size, kMaxRedundancy); is_usable && hop <= *options.size;
       ++hop) {
    const StftSettings grid = StftSettings{Window::kHamming,
                                           *options.size,
                                           hop,
                                           0,
                                           known_.symmetric,
                                           *options.fft_size - *options.size}
                                  .shifted(known_.offset.value_or(0));
    if (hop == known_.hop.value_or(hop) && lead(grid, mask.frames())) grids.push_back(grid);
  }
  if (grids.empty()) {
    throw Error(
        "{} is {} x {}, which is bins x frames for no STFT of {} samples{}; is it transposed?",
        mask.name(), mask.bins(), mask.frames(), length_,
        known_.size || known_.hop || known_.fft_size ? " with the given settings" : "");
  }
  // The shortest hops come first: at a longer one, the mask would seem to be of trimmed audio.
  std::ranges::stable_partition(grids,
                                [](const StftSettings& grid) { return grid.size % grid.hop == 0; });
  grids.resize(std::min(grids.size(), kMostGrids));
  // Last, the window may be a half or a quarter of the FFT.
  const StftSettings likeliest = grids.front();
  for (const Index parts : {2, 4}) {
    for (Index hop = ceil_div(likeliest.size, kMaxRedundancy);
         !known_.size && hop * parts <= likeliest.size; ++hop) {
      StftSettings padded = likeliest;
      padded.size /= parts;
      padded.padding = likeliest.size - padded.size;
      padded.hop = hop;
      if (padded.size % hop == 0 && hop == known_.hop.value_or(hop) && !known_.offset &&
          lead(padded, mask.frames()))
        grids.push_back(padded);
    }
  }
  return grids;
}

Grid GivenMasks::read_one(Index stem, const Stft& stft, Index start, Index channel) const {
  const StftSettings grid = stft.settings().shifted(start);
  const auto frames_of = [&](const MaskSource* mask) {
    const Index first = (start + stft.settings().offset - grid.offset) / grid.hop;
    return mask->read(channel, first - lead(grid, mask->frames()).value_or(0), stft.frames());
  };
  if (stem < std::ssize(inputs_.masks)) return frames_of(inputs_.masks[stem]);
  Grid rest = Grid::Ones(stft.bins(), stft.frames());
  for (const MaskSource* mask : inputs_.masks) rest -= frames_of(mask);
  return stem == std::ssize(inputs_.masks) ? Grid(rest.max(0)) : Grid(0 * rest);
}

std::vector<Grid> GivenMasks::read(const Stft& stft, Index start, Index channel,
                                   Index count) const {
  std::vector<Grid> masks;
  for (Index stem = 0; stem < count; ++stem) {
    masks.emplace_back(read_one(stem, stft, start, channel).rint());
  }
  return masks;
}

double GivenMasks::misfit(const StemExcerpt& excerpt, const StftSettings& settings, Index stem,
                          Index channel, bool is_lone) const {
  const Stft stft(excerpt.local(settings), excerpt.stem.size());
  const Grid mask = read_one(stem, stft, excerpt.start, channel);
  if (is_lone) return lone_misfit(stft, excerpt.stem, mask);
  return mask_misfit(stft, stft.forward(excerpt.mixture), excerpt.stem, mask).decibels();
}

std::optional<StftSettings> GivenMasks::identify(const StemBlock& block,
                                                 const Contest& contest) const {
  const bool is_lone = block.stems.size() == 1;
  const auto excerpt_of = [&](Index stem) {
    StemExcerpt excerpt = block.excerpt(stem, contest.channel);
    if (is_lone) excerpt.mixture *= 2;  // so that the rest is as loud as the stem
    return excerpt.most_contested(2 * kWindowsToSearch * grids_.front().size);
  };
  const StemExcerpt excerpt = excerpt_of(contest.stem);
  const Stft any(excerpt.local(grids_.front()), excerpt.stem.size());
  if (is_soft(read_one(contest.stem, any, excerpt.start, contest.channel))) return std::nullopt;

  StftSettings best = grids_.front();
  double least = HUGE_VAL;
  for (const StftSettings& grid : grids_) {
    if (least < kMaxBinaryMisfit) break;
    for (const StftSettings& settings : windows_for(grid, known_, is_lone)) {
      const double found = misfit(excerpt, settings, contest.stem, contest.channel, is_lone);
      if (found < least - (settings.symmetric ? 2 : 0))
        std::tie(least, best) = std::pair(found, settings);
    }
  }

  // The other stems may be faint here, so only a gross misfit counts against them.
  constexpr double kGrossMisfit = -3;
  constexpr float kFaint = 1e-4F;
  for (Index stem = 0; stem < std::ssize(inputs_.stems); ++stem) {
    const StemExcerpt own = excerpt_of(stem);
    const bool is_wrong =
        stem == contest.stem ? least > kMaxBinaryMisfit
                             : own.stem.square().sum() > kFaint * own.mixture.square().sum() &&
                                   misfit(own, best, stem, contest.channel, is_lone) > kGrossMisfit;
    if (!is_wrong) continue;
    throw Error(
        "{} was not cut with its mask at a window of {} samples and hop {}; check the order of the "
        "masks and the STFT's settings",
        inputs_.stems[stem]->name(), best.size, best.hop);
  }
  return best;
}

}  // namespace stemfill
