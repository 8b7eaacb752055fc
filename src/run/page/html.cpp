#include "run/page/html.h"

#include <fmt/core.h>

namespace reknit::page {

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      html += fmt::format("&#{};", code);
    } else if (code < ' ' || code == 0x7f) {
      html += fmt::format("\\x{:02x}", code);
    } else {
      html.push_back(letter);
    }
  }
  return html;
}

}  // namespace reknit::page
