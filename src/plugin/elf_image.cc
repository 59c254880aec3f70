#include "plugin/elf_image.h"

#include <cstring>

#include "base/error.h"

namespace tailrace::plugin {
namespace {

constexpr std::string_view kDamaged = "the file is cut short or damaged";

}  // namespace

template <class T>
std::span<T> ElfImage::At(uint64_t offset, uint64_t count) {
  TR_REQUIRE(offset <= bytes_.size() && count <= (bytes_.size() - offset) / sizeof(T) &&
                 offset % alignof(T) == 0,
             kDamaged);
  return {reinterpret_cast<T*>(bytes_.data() + offset), count};
}

template <class T>
std::span<T> ElfImage::Entries(const Elf64_Shdr& section) {
  return At<T>(section.sh_offset, section.sh_size / sizeof(T));
}

ElfImage::ElfImage(std::string bytes) : bytes_(std::move(bytes)) {
  TR_REQUIRE(bytes_.starts_with(ELFMAG), "it is not a shared library");
  const Elf64_Ehdr& header = At<Elf64_Ehdr>(0, 1)[0];
  TR_REQUIRE(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_type == ET_DYN,
             "it is not a 64-bit shared library");
  // The loader would map a missing part, and crash on it.
  for (const Elf64_Phdr& segment : At<Elf64_Phdr>(header.e_phoff, header.e_phnum)) {
    At<char>(segment.p_offset, segment.p_filesz);
  }
  const std::span<Elf64_Shdr> sections = At<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  sections_.assign(sections.begin(), sections.end());
}

char* ElfImage::Name(const Elf64_Shdr& section, uint64_t offset) {
  TR_REQUIRE(section.sh_link < sections_.size(), kDamaged);
  const std::span<char> names = Entries<char>(sections_[section.sh_link]);
  TR_REQUIRE(offset < names.size() && names.back() == '\0', kDamaged);
  return &names[offset];
}

void ElfImage::ForEachImport(FunctionRef<void(Elf64_Sym&, const char*)> visit) {
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type != SHT_DYNSYM) continue;
    for (Elf64_Sym& symbol : Entries<Elf64_Sym>(section)) {
      if (symbol.st_shndx == SHN_UNDEF) visit(symbol, Name(section, symbol.st_name));
    }
  }
}

std::vector<std::string_view> ElfImage::Imports() {
  std::vector<std::string_view> names;
  ForEachImport([&](Elf64_Sym&, const char* name) { names.emplace_back(name); });
  return names;
}

void ElfImage::BindImports(FunctionRef<const void*(const char*)> find) {
  ForEachImport([&](Elf64_Sym& symbol, const char* name) {
    const void* address = find(name);
    if (!address) return;
    symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
    symbol.st_shndx = SHN_ABS;
    symbol.st_value = reinterpret_cast<uintptr_t>(address);
  });
}

void ElfImage::WeakenVersions(const Elf64_Shdr& section, std::string_view prefix) {
  for (uint64_t offset = section.sh_offset;;) {
    const Elf64_Verneed& library = At<Elf64_Verneed>(offset, 1)[0];
    if (std::string_view(Name(section, library.vn_file)).starts_with(prefix)) {
      uint64_t next = offset + library.vn_aux;
      for (int i = 0; i < library.vn_cnt; ++i) {
        Elf64_Vernaux& version = At<Elf64_Vernaux>(next, 1)[0];
        version.vna_flags |= VER_FLG_WEAK;
        next += version.vna_next;
      }
    }
    if (library.vn_next == 0) return;
    offset += library.vn_next;
  }
}

bool ElfImage::DropDependencies(std::string_view prefix) {
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type == SHT_GNU_verneed) WeakenVersions(section, prefix);
  }
  // Version records refer to the name too, so it becomes that of a library that is always there.
  constexpr char kStandIn[] = "libc.so.6";
  bool dropped = false;
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type != SHT_DYNAMIC) continue;
    for (const Elf64_Dyn& entry : Entries<Elf64_Dyn>(section)) {
      if (entry.d_tag != DT_NEEDED) continue;
      char* name = Name(section, entry.d_un.d_val);
      if (!std::string_view(name).starts_with(prefix) || std::strlen(name) < sizeof(kStandIn))
        continue;
      std::memcpy(name, kStandIn, sizeof(kStandIn));
      dropped = true;
    }
  }
  return dropped;
}

}  // namespace tailrace::plugin
