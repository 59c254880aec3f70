#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tailrace::cli {

// Reads a table as [rows, columns]. If its header has a column named `key`, that column alone is
// read. Each doubtful decision adds a note.
Tensor ParseCsvTensor(std::string_view text, std::string_view key, DType dtype,
                      std::vector<std::string>& notes);

}  // namespace tailrace::cli
