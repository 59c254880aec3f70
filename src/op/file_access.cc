#include "op/file_access.h"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>

#include "base/path.h"
#include "op/environment.h"
#include "op/kernel.h"

namespace tailrace {
namespace {

enum class Choice { kUnset, kOff, kOn };
std::atomic<Choice> allow_all{Choice::kUnset};

bool IsLifted() {
  if (const Choice choice = allow_all; choice != Choice::kUnset) return choice == Choice::kOn;
  const char* setting = std::getenv("TAILRACE_ALLOW_FILE_ACCESS");
  return setting && std::string_view(setting) == "1";
}

// Null if the op is not limited.
const FileAccess* LimitsOf(const RunContext& c) {
  const FileAccess* access = c.environment().file_access;
  if (!access || IsLifted()) return nullptr;
  return c.attrs().Has(kAddedByCallerAttr) && c.attrs().Bool(kAddedByCallerAttr) ? nullptr : access;
}

bool CanBePath(std::string_view text) {
  return !text.empty() && text.size() < PATH_MAX && text.find('\0') == text.npos;
}

// Text such as "/", "." or ".." is more likely a word than a gift of everything below it.
bool EndsInName(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('/') + 1);
  const std::string_view name = text.substr(text.rfind('/') + 1);
  return !name.empty() && name != "." && name != "..";
}

// Tests an absolute path and each folder that it only descends from. Links make it impossible to
// tell by the text where ".." leads, so the search ends there.
bool IsOrIsUnder(std::string_view path, FunctionRef<bool(std::string_view)> is_wanted) {
  for (; !path.empty(); path = path.substr(0, path.rfind('/'))) {
    if (is_wanted(path)) return true;
    if (path.ends_with("/..")) return false;
  }
  return is_wanted("/");
}

bool IsInFolder(std::string_view path, const std::string& folder) {
  if (IsOrIsUnder(path, [&](std::string_view above) { return above == folder; })) return true;
  // The folder may go by another name.
  struct stat wanted = {}, found = {};
  return stat(folder.c_str(), &wanted) == 0 && IsOrIsUnder(path, [&](std::string_view above) {
           return stat(std::string(above).c_str(), &found) == 0 && found.st_dev == wanted.st_dev &&
                  found.st_ino == wanted.st_ino;
         });
}

// Savers write in PREFIX_temp or PREFIX_temp_<hex> first. Gives PREFIX, or an empty view.
std::string_view SaversPrefix(std::string_view path) {
  const std::string_view folder = path.substr(0, path.rfind('/'));
  const size_t temp = folder.rfind("_temp");
  if (temp != folder.npos &&
      folder.find_first_not_of("_0123456789abcdef", temp + 5) == folder.npos) {
    return folder.substr(0, temp);
  }
  return {};
}

// PREFIX-00000-of-00002 gives PREFIX.
std::string_view WithoutShardNumbers(std::string_view path) {
  constexpr std::string_view kPattern = "-00000-of-00000";
  const auto fits = [](char wanted, char c) {
    return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
  };
  const bool is_shard = path.size() > kPattern.size() &&
                        std::equal(kPattern.rbegin(), kPattern.rend(), path.rbegin(), fits);
  return is_shard ? path.substr(0, path.size() - kPattern.size()) : path;
}

[[noreturn]] void Refuse(const FileAccess& access, FileUse use, std::string_view path) {
  const bool reads = use == FileUse::kRead;
  Fail(Code::kPermissionDenied,
       "the model may not {} {}, which is {} under a path that this run was fed. If you trust the "
       "model, set TAILRACE_ALLOW_FILE_ACCESS=1, or use --allow-file-access, "
       "TR_SetAllowFileAccess, tailrace.config.set_allow_file_access or Model.setAllowFileAccess",
       reads ? "read" : "write", Quote(path),
       reads ? Format("neither in its folder {} nor", Quote(access.model_folder())) : "not");
}

}  // namespace

void SetAllowFileAccess(bool allow) { allow_all = allow ? Choice::kOn : Choice::kOff; }

bool FileAccess::IsFed(std::string_view path) const {
  if (!fed_paths_) {
    const std::string here = WorkingFolder();
    std::vector<std::string> paths;
    for (const Tensor& tensor : fed_) {
      if (tensor.dtype() != DType::kString) continue;
      for (const TString& text : tensor.span<TString>()) {
        if (CanBePath(text) && EndsInName(text)) paths.push_back(AbsolutePath(text, here));
      }
    }
    std::sort(paths.begin(), paths.end());
    fed_paths_ = std::make_unique<std::vector<std::string>>(std::move(paths));
  }
  return std::binary_search(fed_paths_->begin(), fed_paths_->end(), path);
}

bool FileAccess::Allows(FileUse use, std::string_view path) const {
  if (!CanBePath(path)) return false;
  const std::string absolute = AbsolutePath(path);
  return (use == FileUse::kRead && IsInFolder(absolute, model_folder_)) ||
         IsOrIsUnder(absolute, [&](std::string_view above) { return IsFed(above); });
}

bool FileAccess::AllowsCheckpoint(FileUse use, std::string_view prefix) const {
  // A checkpoint's files lie beside its prefix, so it is they that must be inside a folder.
  constexpr std::string_view kSuffix = ".index";
  const std::string index = Format("{}{}", prefix, kSuffix);
  if (!CanBePath(index)) return false;
  const std::string absolute = AbsolutePath(index);
  const std::string_view stem(absolute.data(), absolute.size() - kSuffix.size());
  const std::string_view folder = stem.substr(0, stem.rfind('/') + 1);
  return Allows(use, folder) || IsFed(stem) || IsFed(WithoutShardNumbers(stem)) ||
         IsFed(SaversPrefix(stem));
}

void RequireFileAccess(const RunContext& c, FileUse use, std::string_view path) {
  const FileAccess* access = LimitsOf(c);
  if (access && !access->Allows(use, path)) Refuse(*access, use, path);
}

bool HasCheckpointAccess(const RunContext& c, FileUse use, std::string_view prefix) {
  const FileAccess* access = LimitsOf(c);
  return !access || access->AllowsCheckpoint(use, prefix);
}

void RequireCheckpointAccess(const RunContext& c, FileUse use, std::string_view prefix) {
  if (!HasCheckpointAccess(c, use, prefix)) Refuse(*c.environment().file_access, use, prefix);
}

}  // namespace tailrace
