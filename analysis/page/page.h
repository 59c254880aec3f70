// Self-contained HTML reports. A page is JSON and a script that draws it with frame.js, whose
// helpers make text nodes only, so no name or source line can become markup.
#pragma once

#include <string>
#include <string_view>

namespace tailrace::analysis {

struct Page {
  // Plain text.
  std::string_view title;
  // These follow frame.css and frame.js, and must not come from a user.
  std::string_view style;
  std::string_view script;
  // The script sees it as `data`.
  std::string_view json;
};

std::string ToHtml(const Page& page);

}  // namespace tailrace::analysis
