#include "analysis/page/page.h"

#include "base/format.h"

namespace tailrace::analysis {
namespace {

constexpr std::string_view kFrameStyle =
#include "analysis/page/frame.css.inc"
    ;
constexpr std::string_view kFrameScript =
#include "analysis/page/frame.js.inc"
    ;

// The policy keeps a page from loading or sending anything.
constexpr std::string_view kFrame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}{2}</style>
</head>
<body>
<header><strong>Tailrace</strong><span>{0}</span></header>
<main><noscript>This page draws itself with JavaScript.</noscript></main>
<script type="application/json" id="data">{3}</script>
<script>
{4}{5}</script>
</body>
</html>
)";

// Writes each character that means something to HTML as `pattern` of its code.
std::string EscapeMarkup(std::string_view text, std::string_view pattern) {
  std::string escaped;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      escaped += Format(pattern, static_cast<int>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

std::string ToHtml(const Page& page) {
  return Format(kFrame, EscapeMarkup(EscapeForTerminal(page.title), "&#{};"), kFrameStyle,
                page.style, EscapeMarkup(page.json, "\\u{:04x}"), kFrameScript, page.script);
}

}  // namespace tailrace::analysis
