#include "io/sound_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>

namespace stemfill {

SoundFile open_sound_file(int descriptor, SF_INFO& info, std::string& error) {
  static std::mutex mutex;  // the reason for a failed open is a global
  const std::scoped_lock lock(mutex);
  lseek(descriptor, 0, SEEK_SET);
  // libsndfile closes the descriptor after a failed open whatever it is told, so it gets a copy.
  SoundFile file(sf_open_fd(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), SFM_READ, &info, SF_TRUE));
  if (!file) error = sf_strerror(nullptr);
  return file;
}

}  // namespace stemfill
