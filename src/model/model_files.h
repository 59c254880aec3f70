// Finds and reads a model's files, and says what is there when it is something else.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/shared_bytes.h"

namespace tailrace {

// The folder's saved_model.pb or saved_model.pbtxt. Empty if it has neither.
std::string FindSavedModelFile(const std::string& folder);

// The path of a SavedModel's checkpoint, without ".index".
std::string CheckpointPrefix(const std::string& folder);

// The names of the subfolders that hold SavedModels. Numbered ones come last, in rising order.
std::vector<std::string> FindModelFolders(const std::string& folder);
bool IsVersionName(std::string_view name);

// NOT_FOUND, saying what the path is instead, and what to do.
[[noreturn]] void FailNotSavedModel(const std::string& path);

// These read the binary or the text form, and give the binary one.
SharedBytes ReadSavedModelProto(const std::string& path);
SharedBytes ReadGraphDefProto(const std::string& path);

// Fails with DATA_LOSS if the file holds a Git LFS pointer instead of its contents.
void RequireNotLfsPointer(const std::string& path);

}  // namespace tailrace
