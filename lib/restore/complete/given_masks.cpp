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
  StftOptions options = known;
  options.size = known.size.value_or(2 * (first.bins() - 1));
  options.hop = known.hop ? *known.hop : find_hop(first, *options.size);
  grid_ = options.over({.window = Window::kHamming});  // a window that leaves no gaps
  for (const MaskSource* mask : inputs.masks) {
    if (mask->bins() != grid_.bins() || !fits(grid_.hop, mask->frames())) {
      throw Error("{} is {} x {}, but a window of {} samples at hop {} needs {} bins x {} frames",
                  mask->name(), mask->bins(), mask->frames(), grid_.size, grid_.hop, grid_.bins(),
                  grid_.frames(length_));
    }
    if (mask->channels() != 1 && mask->channels() != shape.channels) {
      throw Error("{} has {} channels, but the stems have {}; put channels first", mask->name(),
                  mask->channels(), shape.channels);
    }
  }
}

Index GivenMasks::frames_at(Index hop) const {
  return StftSettings{.hop = hop}.shifted(known_.offset.value_or(0)).frames(length_);
}

// Frames of our grid before the first of a mask's `frames`; negative if the audio was trimmed.
Index GivenMasks::lead(Index hop, Index frames) const {
  if (frames == frames_at(hop)) return 0;
  const Index offset = known_.offset.value_or(0);
  return offset > 0 ? ceil_div(offset, hop) : offset / hop;
}

// librosa's and PyTorch's masks may be a frame short. Frames that are not centred stop as early as
// they start late, and the mask of trimmed audio may go on.
bool GivenMasks::fits(Index hop, Index frames) const {
  const Index missing = frames_at(hop) - lead(hop, frames) - frames;
  return (missing >= 0 || known_.offset.value_or(0) < 0) &&
         missing <= 1 + std::max<Index>(lead(hop, frames), 0);
}

Index GivenMasks::find_hop(const MaskSource& mask, Index size) const {
  std::vector<Index> hops;
  if (size >= kMinWindowSize && size <= kMaxWindowSize) {
    // The shortest comes first: at a longer one, the mask would seem to be of trimmed audio.
    for (Index hop = ceil_div(size, kMaxRedundancy); hop <= size; ++hop) {
      if (fits(hop, mask.frames())) hops.push_back(hop);
    }
  }
  const auto usual = std::ranges::find_if(hops, [&](Index hop) { return size % hop == 0; });
  if (usual != hops.end()) return *usual;
  if (hops.size() == 1) return hops.front();
  if (hops.empty()) {
    throw Error(
        "{} is {} x {}, which is bins x frames for no STFT of {} samples; is it transposed?",
        mask.name(), mask.bins(), mask.frames(), length_);
  }
  throw Error("{} is {} x {}, which suits no usual hop; check its shape or give the hop",
              mask.name(), mask.bins(), mask.frames());
}

Grid GivenMasks::read_one(Index stem, const Stft& stft, Index start, Index channel) const {
  const auto frames_of = [&](const MaskSource* mask) {
    const Index first = (start + stft.settings().offset - grid_.offset) / grid_.hop;
    return mask->read(channel, first - lead(grid_.hop, mask->frames()), stft.frames());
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
                          Index channel) const {
  const Stft stft(excerpt.local(settings), excerpt.stem.size());
  const Grid mask = read_one(stem, stft, excerpt.start, channel);
  if (inputs_.stems.size() == 1 && inputs_.mixture == nullptr) {
    return lone_misfit(stft, excerpt.stem, mask);
  }
  return mask_misfit(stft, stft.forward(excerpt.mixture), excerpt.stem, mask).decibels();
}

std::optional<StftSettings> GivenMasks::identify(const Contest& contest) const {
  const StemBlock block(inputs_, contest.start, contest.length);
  const bool is_lone = block.stems.size() == 1;
  const auto excerpt_of = [&](Index stem) {
    StemExcerpt excerpt = block.excerpt(stem, contest.channel);
    if (is_lone) excerpt.mixture *= 2;  // so that the rest is as loud as the stem
    return excerpt.most_contested(2 * kWindowsToSearch * grid_.size);
  };
  const StemExcerpt excerpt = excerpt_of(contest.stem);
  const Stft any(excerpt.local(grid_), excerpt.stem.size());
  if (is_soft(read_one(contest.stem, any, excerpt.start, contest.channel))) return std::nullopt;

  StftSettings best = grid_;
  double least = HUGE_VAL;
  for (const auto& [name, window] : kWindowNames) {
    for (const bool symmetric : {false, true}) {
      const StftSettings settings{window, grid_.size, grid_.hop, grid_.offset, symmetric};
      if (window != known_.window.value_or(window) || !settings.is_invertible() ||
          (symmetric != known_.symmetric && (is_lone || known_.symmetric))) {
        continue;
      }
      const double found = misfit(excerpt, settings, contest.stem, contest.channel);
      if (found < least - (symmetric ? 2 : 0)) std::tie(least, best) = std::pair(found, settings);
    }
  }

  // The other stems may be faint here, so only a gross misfit counts against them.
  constexpr double kGrossMisfit = -3;
  constexpr float kFaint = 1e-4F;
  for (Index stem = 0; stem < std::ssize(inputs_.stems); ++stem) {
    const StemExcerpt own = excerpt_of(stem);
    const bool is_wrong = stem == contest.stem
                              ? least > kMaxBinaryMisfit
                              : own.stem.square().sum() > kFaint * own.mixture.square().sum() &&
                                    misfit(own, best, stem, contest.channel) > kGrossMisfit;
    if (!is_wrong) continue;
    throw Error(
        "{} was not cut with its mask at a window of {} samples and hop {}; check the order of the "
        "masks and the STFT's settings",
        inputs_.stems[stem]->name(), grid_.size, grid_.hop);
  }
  return best;
}

}  // namespace stemfill
