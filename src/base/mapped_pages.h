// Keeps mapped files from weighing on the process's memory once they have been read.
#pragma once

#include <string_view>

namespace tailrace {

// For MapFile, around the life of each read-only mapping.
void RememberMapping(std::string_view mapping);
void ForgetMapping(std::string_view mapping);

// Takes the pages of bytes in such a mapping out of the resident set. They come back from the
// system's file cache when read.
void Unload(std::string_view mapped);
// The same for bytes that may lie anywhere. It takes a Mutex, so it is not for a parallel loop.
void UnloadIfMapped(std::string_view bytes);

}  // namespace tailrace
