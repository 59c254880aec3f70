#pragma once

#include <string>
#include <string_view>

namespace tailrace::dumps {

// The page of `tailrace debug --html`, from what `--json` prints.
std::string ReportPage(std::string_view dump_root, std::string_view json);

}  // namespace tailrace::dumps
