#include "arrays.h"
#include "keywords.h"
#include "restore/complete/options.h"
#include "restore/masking_options.h"

namespace stemfill::python {
namespace {

nb::dict mask_arrays(const Recordings& recordings, int rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const auto options = keywords.options<MaskingOptions>();
  const auto sources = array_sources(recordings, rate);
  const IdealMasking masking(sources_of(sources), options);
  const AudioShape& shape = masking.shape();
  const Index count = std::ssize(sources);
  const Index bins = masking.stft().bins();
  const Index frames = masking.stft().frames(shape.length);

  const ArraySinks mixture(1, shape, recordings);
  const ArraySinks stems(count, shape, recordings);
  const nb::object masks = new_array({count, shape.channels, frames, bins}, "float32");
  Eigen::Map<Grid> columns(values_of<float>(masks), bins, count * shape.channels * frames);
  std::vector<Index> written(count);
  const auto keep = [&](Index source, const std::vector<Grid>& channels) {
    for (Index plane = source * shape.channels; const Grid& mask : channels) {
      columns.middleCols(plane++ * frames + written[source], mask.cols()) = mask;
    }
    written[source] += channels.front().cols();
  };
  keywords.run([&](const Progress& progress) {
    masking.run({mixture.sinks().front(), stems.sinks(), keep}, progress);
  });

  nb::dict fields;
  fields["mixture"] = mixture.array();
  fields["stems"] = stems.array();
  fields["masks"] = masks;
  fields["stft"] = keywords_of(masking.stft());
  return fields;
}

/// Reads the caller's arrays in place: bins x frames for each channel.
class ArrayMask final : public MaskSource {
 public:
  ArrayMask(std::string name, std::vector<Table> channels)
      : MaskSource(std::move(name),
                   {std::ssize(channels), static_cast<Index>(channels.at(0).shape(0)),
                    static_cast<Index>(channels.at(0).shape(1))}),
        channels_(std::move(channels)) {}

 private:
  [[nodiscard]] Grid fetch(Index channel, Index first, Index count) const override {
    Grid mask(bins(), count);
    copy_block(channels_[channel], 0, first, mask);
    return mask;
  }

  std::vector<Table> channels_;
};

nb::dict complete_stems(const Recordings& recordings, const Recordings& mixture,
                        const std::vector<std::pair<std::string, std::vector<Table>>>& masks,
                        int rate, const nb::dict& arguments) {
  const Keywords keywords(arguments);
  const auto options = keywords.options<CompleteOptions>();
  options.validate();
  const auto stem_sources = array_sources(recordings, rate);
  const auto mixture_source = array_sources(mixture, rate);
  CompleteInputs inputs{sources_of(stem_sources), first_or_null(mixture_source), {}};
  std::deque<ArrayMask> mask_sources;
  for (const auto& [name, channels] : masks) {
    inputs.masks.push_back(&mask_sources.emplace_back(name, channels));
  }

  const ArraySinks stems(std::ssize(recordings), completed_shape(inputs), recordings);
  CompleteSummary summary;
  keywords.run([&](const Progress& progress) {
    summary = complete(inputs, options, stems.sinks(), progress);
  });

  nb::dict fields;
  fields["stems"] = stems.array();
  fields["stft"] = summary.stft ? nb::object(keywords_of(*summary.stft)) : nb::none();
  nb::list gains;
  nb::list delays;
  for (const auto& [gain, delay] : summary.placements) {
    gains.append(gain);
    delays.append(delay);
  }
  fields["notes"] = summary.notes;
  fields["gains"] = gains;
  fields["delays"] = delays;
  fields["cut_rate"] = summary.cut_rate;
  fields["holes"] = summary.holes;
  fields["doubt"] = summary.doubt;
  fields["unchanged"] = summary.unchanged;
  fields["warnings"] = spelt(summary.warnings);
  return fields;
}

}  // namespace

void bind_stems(nb::module_& module) {
  module.def("mask", mask_arrays);
  module.def("complete", complete_stems);
}

}  // namespace stemfill::python
