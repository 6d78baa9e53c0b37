#include "io/flac_decoder.h"

#include <FLAC/stream_decoder.h>

#include <exception>

#include "io/bytes.h"
#include "stemfill/core/error.h"

namespace stemfill {
namespace {

class FlacDecoder {
 public:
  FlacDecoder(const File& file, const FileMap& map) : file_(file), next_byte_(map.sound_start) {
    // libFLAC may stop at the declared length, so it gets a STREAMINFO block that declares none.
    constexpr std::uint64_t kLengthRange = std::uint64_t{1} << 36U;
    const ChunkPlace* place = map.find("0");
    std::string info = place != nullptr ? place->body(file) : "";
    info.resize(FLAC__STREAM_METADATA_STREAMINFO_LENGTH);
    const std::uint64_t packed = Fields(info, std::endian::big).skip(10).number(8);
    declared_length_ = static_cast<Index>(packed % kLengthRange);
    info.replace(10, 8, big_endian(packed - packed % kLengthRange, 8));
    header_ = "fLaC\x80" + big_endian(info.size(), 3) + info;
  }

  DecodedFlac run() {
    const std::unique_ptr<FLAC__StreamDecoder, decltype(&FLAC__stream_decoder_delete)> decoder(
        FLAC__stream_decoder_new(), FLAC__stream_decoder_delete);
    FLAC__stream_decoder_init_stream(decoder.get(), on_read, nullptr, nullptr, nullptr, nullptr,
                                     on_frame, nullptr, on_fault, this);
    while (FLAC__stream_decoder_get_state(decoder.get()) < FLAC__STREAM_DECODER_END_OF_STREAM &&
           FLAC__stream_decoder_process_single(decoder.get()) != 0) {
      has_frame_ = false;
    }
    if (failure_) std::rethrow_exception(failure_);
    if (has_bad_checksum_ || next_byte_ < file_.size()) fail_as_damaged();
    flush();
    // Bytes after the last frame are a tag if the declared length is reached, and else lost sound.
    const Index length = result_.shape.length;
    result_.is_cut_short |=
        length < declared_length_ || (has_skipped_ && length != declared_length_);
    return std::move(result_);
  }

 private:
  // No exception may pass through libFLAC.
  template <class Status>
  static Status guarded(void* self, Status aborted, auto step) {
    auto& decoder = *static_cast<FlacDecoder*>(self);
    try {
      return step(decoder);
    } catch (...) {
      decoder.failure_ = std::current_exception();
      return aborted;
    }
  }

  static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder* /*decoder*/,
                                               FLAC__byte* bytes, std::size_t* count, void* self) {
    return guarded(self, FLAC__STREAM_DECODER_READ_STATUS_ABORT, [&](FlacDecoder& decoder) {
      const std::string next = decoder.read(*count);
      *count = std::ranges::copy(next, bytes).out - bytes;
      return next.empty() ? FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM
                          : FLAC__STREAM_DECODER_READ_STATUS_CONTINUE;
    });
  }

  static FLAC__StreamDecoderWriteStatus on_frame(const FLAC__StreamDecoder* /*decoder*/,
                                                 const FLAC__Frame* frame,
                                                 const FLAC__int32* const* channels, void* self) {
    return guarded(self, FLAC__STREAM_DECODER_WRITE_STATUS_ABORT, [&](FlacDecoder& decoder) {
      decoder.add(frame->header, channels);
      return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
    });
  }

  static void on_fault(const FLAC__StreamDecoder* /*decoder*/,
                       FLAC__StreamDecoderErrorStatus status, void* self) {
    auto& decoder = *static_cast<FlacDecoder*>(self);
    decoder.has_skipped_ = true;
    decoder.has_bad_checksum_ |= status == FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH;
  }

  std::string read(std::size_t count) {
    if (!header_.empty()) return std::exchange(header_, {});  // far shorter than a request
    std::string bytes = file_.read_up_to(next_byte_, static_cast<std::int64_t>(count));
    next_byte_ += std::ssize(bytes);
    return bytes;
  }

  void require_in_order(const FLAC__FrameHeader& frame) {
    const auto first = static_cast<Index>(frame.number.sample_number);
    const Index length = result_.shape.length;
    // Where frames are missing, libFLAC makes up silent ones in the same step, and reports nothing.
    const bool is_after_gap =
        std::exchange(has_frame_, true) || (length > 0 && first != next_sample_);
    // Bytes that are no frame may come before a stream's first frame, and after its last.
    const bool is_after_junk = std::exchange(has_skipped_, false);
    if (has_bad_checksum_ || (first > 0 && (is_after_gap || is_after_junk))) fail_as_damaged();
    next_sample_ = first + frame.blocksize;
    if (length == 0) block_size_ = frame.blocksize;
    if (length == 0 || first > 0) return;
    // libFLAC would go on counting in the first stream's blocks.
    if (frame.blocksize != block_size_) fail_as_joined(file_);
    result_.is_cut_short |= length < declared_length_;
  }

  void add(const FLAC__FrameHeader& frame, const FLAC__int32* const* channels) {
    AudioShape& shape = result_.shape;
    const AudioShape same{static_cast<int>(frame.sample_rate), frame.channels, shape.length};
    if (shape.length > 0 && shape != same) {
      throw Error("{} changes its rate or channels at {:.3f} s; split it there", file_.name(),
                  shape.seconds());
    }
    require_in_order(frame);
    shape = same;
    shape.length += frame.blocksize;
    result_.bits = std::max(result_.bits, frame.bits_per_sample);

    constexpr std::size_t kSamplesPerWrite = 1 << 16;
    const std::size_t first = waiting_.size();
    const unsigned shift = 32 - frame.bits_per_sample;
    waiting_.resize(first + std::size_t{frame.blocksize} * frame.channels);
    for (std::size_t channel = 0; channel < frame.channels; ++channel) {
      for (std::size_t n = 0; n < frame.blocksize; ++n) {
        waiting_[first + n * frame.channels + channel] = channels[channel][n] << shift;
      }
    }
    if (waiting_.size() >= kSamplesPerWrite) flush();
  }

  void flush() {
    result_.samples.append(waiting_.data(), waiting_.size() * sizeof(std::int32_t));
    waiting_.clear();
  }

  [[noreturn]] void fail_as_damaged() const {
    throw Error("{} is damaged at {:.3f} s; copy or export it again", file_.name(),
                result_.shape.length > 0 ? result_.shape.seconds() : 0);
  }

  const File& file_;
  std::string header_;
  std::int64_t next_byte_;
  Index declared_length_ = 0;  // 0 if none is declared
  Index next_sample_ = 0;
  unsigned block_size_ = 0;
  bool has_frame_ = false;  // from the current call of process_single()
  bool has_skipped_ = false;
  bool has_bad_checksum_ = false;
  std::exception_ptr failure_;
  std::vector<std::int32_t> waiting_;
  DecodedFlac result_;
};

}  // namespace

DecodedFlac decode_flac(const File& file, const FileMap& map) {
  return FlacDecoder(file, map).run();
}

}  // namespace stemfill
