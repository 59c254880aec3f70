#pragma once

#include <string_view>

#include "tensorflow/c/tf_buffer.h"

namespace tailrace::capi {

std::string_view BufferBytes(const TF_Buffer* buffer, const char* what);

// These copy the bytes. The buffer to fill must be empty.
void FillBuffer(TF_Buffer* buffer, std::string_view bytes);
TF_Buffer* NewBuffer(std::string_view bytes, const char* call = "the C API");

}  // namespace tailrace::capi
