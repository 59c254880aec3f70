// Lower and upper case, for ASCII or for all of Unicode without regard to language.

#include <span>
#include <string>

#include "kernels/kernel_support.h"
#include "kernels/strings/text.h"
#include "kernels/strings/utf8.h"

namespace tailrace {
namespace {

struct CodeRange {
  int32_t first, last;
};

// Every step-th code point of the range maps to itself plus `shift`.
struct CaseShift {
  int32_t first, last, step, shift;
};

// A code point that maps to two or three. An unused place holds zero.
struct CaseExpansion {
  int32_t first;
  uint16_t codes[3];
};

#include "kernels/strings/case_tables.inc"

// The last entry that starts at or before `code`, or null.
template <class Entry>
const Entry* FindEntry(std::span<const Entry> table, int32_t code) {
  const auto after =
      std::upper_bound(table.begin(), table.end(), code,
                       [](int32_t c, const Entry& entry) { return c < entry.first; });
  return after == table.begin() ? nullptr : &after[-1];
}

bool Contains(std::span<const CodeRange> ranges, int32_t code) {
  const CodeRange* range = FindEntry(ranges, code);
  return range && code <= range->last;
}

// Whether a letter with case comes next, past any accents and apostrophes.
bool StartsWithCased(std::string_view text) {
  while (!text.empty()) {
    const int32_t code = TakeUtf8(text);
    if (!Contains(kCaseIgnorable, code)) return Contains(kCased, code);
  }
  return false;
}

bool EndsWithCased(std::string_view text) {
  while (!text.empty()) {
    size_t start = text.size() - 1;
    while (start > 0 && IsUtf8Continuation(text[start])) --start;
    std::string_view last = text.substr(start);
    const int32_t code = TakeUtf8(last);
    if (!last.empty()) return false;
    if (!Contains(kCaseIgnorable, code)) return Contains(kCased, code);
    text = text.substr(0, start);
  }
  return false;
}

enum class Case { kLower, kUpper };

class ChangeCase final : public Kernel {
 public:
  ChangeCase(const Attrs& attrs, Case target) : to_lower_(target == Case::kLower) {
    const std::string& encoding = attrs.String("encoding");
    TR_REQUIRE(encoding.empty() || encoding == "utf-8",
               "encoding must be 'utf-8' or empty, but is {}", Quote(encoding));
    is_unicode_ = !encoding.empty();
  }

  void InferShapes(ShapeContext& c) const override { SameShapeAsInput(c); }

  void Run(RunContext& c) const override {
    MapStrings<TString>(c, 60, [&](std::string_view text, TString& result) {
      if (is_unicode_) {
        text = text.substr(0, text.find('\0'));  // TensorFlow reads it as a C string.
        const auto is_ascii = [](uint8_t byte) { return byte < 0x80; };
        if (!std::all_of(text.begin(), text.end(), is_ascii)) {
          return SetText(result, MapUnicode(text));
        }
      }
      std::transform(text.begin(), text.end(), result.Allocate(text.size()),
                     [first = first_changed()](char byte) { return MapAscii(byte, first); });
    });
  }

 private:
  char first_changed() const { return to_lower_ ? 'A' : 'a'; }

  static char MapAscii(char byte, char first_changed) {
    return static_cast<char>(byte ^ (static_cast<uint8_t>(byte - first_changed) < 26 ? 0x20 : 0));
  }

  std::string MapUnicode(std::string_view text) const {
    constexpr int32_t kCapitalSigma = 0x3a3, kFinalSigma = 0x3c2;
    std::string mapped;
    mapped.reserve(text.size());
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view before(text.data(), rest.data());
      const int32_t code = TakeUtf8(rest);
      if (InRange(code, 0x80)) {
        mapped += MapAscii(static_cast<char>(code), first_changed());
      } else if (to_lower_ && code == kCapitalSigma && EndsWithCased(before) &&
                 !StartsWithCased(rest)) {
        AppendUtf8(mapped, kFinalSigma);
      } else if (to_lower_) {
        AppendMapped(mapped, code, kLowerShifts, kLowerExpansions);
      } else {
        AppendMapped(mapped, code, kUpperShifts, kUpperExpansions);
      }
    }
    return mapped;
  }

  static void AppendMapped(std::string& text, int32_t code, std::span<const CaseShift> shifts,
                           std::span<const CaseExpansion> expansions) {
    const CaseShift* range = FindEntry(shifts, code);
    if (range && code <= range->last && (code - range->first) % range->step == 0) {
      return AppendUtf8(text, code + range->shift);
    }
    const CaseExpansion* expansion = FindEntry(expansions, code);
    if (!expansion || expansion->first != code) return AppendUtf8(text, code);
    for (const int32_t part : expansion->codes) {
      if (part != 0) AppendUtf8(text, part);
    }
  }

  bool to_lower_;
  bool is_unicode_;
};

constexpr std::string_view kSignature = "(input: string) -> (output: string)";

}  // namespace

OpTable LetterCaseOps() {
  static constexpr OpDef kOps[] = {
      {"StringLower", kSignature, "encoding = ''", Make<ChangeCase, Case::kLower>},
      {"StringUpper", kSignature, "encoding = ''", Make<ChangeCase, Case::kUpper>},
  };
  return kOps;
}

}  // namespace tailrace
