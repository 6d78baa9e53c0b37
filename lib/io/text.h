#pragma once

// The encodings of text in files and in their names.

#include <string>
#include <string_view>

namespace stemfill {

/// `text`, which is in the given encoding of iconv, as UTF-8. Text that is not valid there is taken
/// for Windows-1252.
std::string as_utf8(std::string_view text, const char* encoding = "UTF-8");

/// The text of a file without the mark that Windows programs put before UTF-8.
std::string_view without_byte_order_mark(std::string_view text);

/// The start of UTF-8 `text`, in whole letters and at most so many bytes.
std::string_view first_letters(std::string_view text, std::size_t bytes);

}  // namespace stemfill
