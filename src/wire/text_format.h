// Turns protobuf's text format into its binary one, so that one reader serves both.
#pragma once

#include <string>
#include <string_view>

#include "wire/text_schema.h"

namespace tailrace::wire {

// `message` is a type of the schema. Bad text raises INVALID_ARGUMENT with its line and column.
// An Any in its expanded form is kept only if the schema has its type.
std::string TextToBinary(std::string_view text, const TextSchema& schema, std::string_view message);

}  // namespace tailrace::wire
