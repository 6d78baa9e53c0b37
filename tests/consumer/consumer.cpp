#include <iostream>

#include "stemfill/io/audio_outputs.h"
#include "stemfill/io/stem_folder.h"
#include "stemfill/restore/complete/complete.h"

int main(int count, char** words) try {
  if (count != 3) throw stemfill::UsageError("usage: consumer STEM_FOLDER OUTPUT_FOLDER");
  const auto stems = stemfill::open_audio(stemfill::list_stems(words[1]).stems);
  stemfill::CompleteInputs inputs;
  inputs.stems = stemfill::sources_of(stems);
  const auto length = stemfill::completed_shape(inputs).length;

  stemfill::Outputs outputs(/*replace=*/false);
  const stemfill::AudioFormat format;
  stemfill::AudioOutputs audio(outputs, format);
  stemfill::AudioSinks sinks;
  for (const auto& stem : stems) {
    const auto path = format.path_in(words[2], stem->path().stem().string());
    sinks.push_back(&audio.add(path, *stem, length));
  }

  const auto summary = stemfill::complete(inputs, stemfill::CompleteOptions(), sinks);
  audio.finish();
  outputs.commit();  // only now do the files appear
  std::cout << (summary.stft ? summary.stft->describe() : "no holes") << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
