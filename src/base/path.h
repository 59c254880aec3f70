// Paths as text.
#pragma once

#include <string>
#include <string_view>

namespace tailrace {

std::string WorkingFolder();

// Has no "." or empty parts. It keeps "..", whose meaning depends on links. A relative path starts
// from `here`, or else from the working folder.
std::string AbsolutePath(std::string_view path, std::string_view here = {});

// Up to and including the last slash, if there is one.
std::string FolderOf(std::string_view path);

}  // namespace tailrace
