#include "io/text.h"

#include <iconv.h>

#include <cstdint>

namespace stemfill {

std::string as_utf8(std::string_view text, const char* encoding) {
  std::string input(text);
  // Windows-1252 leaves five bytes undefined, and Latin-1 none.
  for (const char* source : {encoding, "WINDOWS-1252", "ISO-8859-1"}) {
    iconv_t converter = iconv_open("UTF-8", source);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) continue;
    std::string output(3 * input.size(), '\0');
    char* from = input.data();
    char* to = output.data();
    std::size_t unread = input.size();
    std::size_t room = output.size();
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    if (unread == 0) return output.substr(0, output.size() - room);
  }
  return {};
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string_view first_letters(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xc0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

}  // namespace stemfill
