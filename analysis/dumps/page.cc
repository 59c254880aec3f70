#include "analysis/dumps/page.h"

#include "analysis/page/page.h"

namespace tailrace::dumps {
namespace {

constexpr std::string_view kStyle =
#include "analysis/dumps/page.css.inc"
    ;
constexpr std::string_view kScript =
#include "analysis/dumps/page.js.inc"
    ;

}  // namespace

std::string ReportPage(std::string_view dump_root, std::string_view json) {
  return analysis::ToHtml({"debug " + std::string(dump_root), kStyle, kScript, json});
}

}  // namespace tailrace::dumps
