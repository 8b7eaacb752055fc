#pragma once

#include <string>
#include <string_view>

#include "reknit/status.h"

namespace reknit::page {

// For the content of an element or of a quoted attribute. All text from outside goes through it.
std::string escaped(std::string_view text);

// SVG, in the classes of the page's style.
std::string draw_schema(const Status& status);

}  // namespace reknit::page
