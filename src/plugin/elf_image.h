#pragma once

#include <elf.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"

namespace tailrace::plugin {

// The bytes of a shared library, to examine and edit before any of its code runs.
class ElfImage {
 public:
  // Fails unless they are a whole 64-bit shared library.
  explicit ElfImage(std::string bytes);

  const std::string& bytes() const { return bytes_; }

  // The symbols that it needs from other libraries.
  std::vector<std::string_view> Imports();
  // Fixes each import for which `find` has an address, so that the loader does not search for it.
  void BindImports(FunctionRef<const void*(const char* name)> find);
  // Stops the loader from loading the libraries whose names start so. Says whether there were any.
  bool DropDependencies(std::string_view prefix);

 private:
  template <class T>
  std::span<T> At(uint64_t offset, uint64_t count);
  template <class T>
  std::span<T> Entries(const Elf64_Shdr& section);
  char* Name(const Elf64_Shdr& section, uint64_t offset);
  void ForEachImport(FunctionRef<void(Elf64_Sym&, const char* name)> visit);
  void WeakenVersions(const Elf64_Shdr& section, std::string_view prefix);

  std::string bytes_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace tailrace::plugin
