// Ops between encoded text and code points.

#include <string>
#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/ragged/row_splits.h"
#include "kernels/strings/text.h"
#include "kernels/strings/utf8.h"

namespace tailrace {
namespace {

// Removes one character from text that is not empty. May give kMalformedChar.
using TakeChar = int32_t (*)(std::string_view& text);

// A unit that is cut short gives all ones.
template <size_t kBytes, bool kBigEndian>
uint32_t TakeUnit(std::string_view& text) {
  const std::string_view bytes = text.substr(0, kBytes);
  text.remove_prefix(bytes.size());
  if (bytes.size() < kBytes) return UINT32_MAX;
  uint32_t unit = 0;
  for (size_t i = 0; i < kBytes; ++i) {
    unit = unit << 8 | static_cast<uint8_t>(bytes[kBigEndian ? i : kBytes - 1 - i]);
  }
  return unit;
}

// For encodings in which each character is one unit, up to kLast.
template <size_t kBytes, bool kBigEndian, uint32_t kLast>
int32_t TakeFixedWidth(std::string_view& text) {
  const uint32_t unit = TakeUnit<kBytes, kBigEndian>(text);
  return unit > kLast || IsSurrogate(unit) ? kMalformedChar : static_cast<int32_t>(unit);
}

template <bool kBigEndian>
int32_t TakeUtf16(std::string_view& text) {
  const int32_t high = static_cast<int32_t>(TakeUnit<2, kBigEndian>(text));
  if (!IsSurrogate(high)) return high;
  if (high >= 0xdc00) return kMalformedChar;
  std::string_view rest = text;
  const int32_t low = static_cast<int32_t>(TakeUnit<2, kBigEndian>(rest));
  const bool is_pair = low >= 0xdc00 && low <= 0xdfff;
  if (is_pair || low == kMalformedChar) text = rest;
  return is_pair ? 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)) : kMalformedChar;
}

template <bool kBigEndian>
constexpr TakeChar kTakeUtf32 = TakeFixedWidth<4, kBigEndian, kLastCodePoint>;

struct InputEncoding {
  std::string_view name;
  TakeChar take;
  // Set if a byte order mark may choose this reader instead.
  TakeChar take_swapped = nullptr;
};

// Case and punctuation do not matter in a name.
InputEncoding FindInputEncoding(std::string_view name) {
  static constexpr InputEncoding kEncodings[] = {
      {"utf8", TakeUtf8},
      {"utf16", TakeUtf16<true>, TakeUtf16<false>},
      {"utf16be", TakeUtf16<true>},
      {"utf16le", TakeUtf16<false>},
      {"utf32", kTakeUtf32<true>, kTakeUtf32<false>},
      {"utf32be", kTakeUtf32<true>},
      {"utf32le", kTakeUtf32<false>},
      {"ascii", TakeFixedWidth<1, true, 0x7f>},
      {"usascii", TakeFixedWidth<1, true, 0x7f>},
      {"latin1", TakeFixedWidth<1, true, 0xff>},
      {"iso88591", TakeFixedWidth<1, true, 0xff>},
  };
  std::string plain;
  for (const char c : name) {
    if (c != '-' && c != '_' && c != ' ') plain += static_cast<char>(c | 0x20);
  }
  for (const InputEncoding& encoding : kEncodings) {
    if (encoding.name == plain) return encoding;
  }
  Fail(Code::kInvalidArgument,
       "input_encoding is {}, but must be UTF-8, UTF-16, UTF-32, US-ASCII or ISO-8859-1",
       Quote(name));
}

using AppendChar = void (*)(std::string& text, int32_t code);

void AppendBigEndian(std::string& text, int32_t unit, int bytes) {
  while (bytes-- > 0) text.push_back(static_cast<char>(unit >> 8 * bytes));
}

void AppendUtf16(std::string& text, int32_t code) {
  if (code < 0x10000) return AppendBigEndian(text, code, 2);
  AppendBigEndian(text, 0xd800 | (code - 0x10000) >> 10, 2);
  AppendBigEndian(text, 0xdc00 | (code & 0x3ff), 2);
}

void AppendUtf32(std::string& text, int32_t code) {
  AppendBigEndian(text, IsSurrogate(code) ? kReplacementChar : code, 4);
}

AppendChar FindOutputEncoding(const Attrs& attrs) {
  const std::string& name = attrs.String("output_encoding");
  return name == "UTF-8" ? AppendUtf8 : name == "UTF-16-BE" ? AppendUtf16 : AppendUtf32;
}

struct ErrorPolicy {
  explicit ErrorPolicy(const Attrs& attrs)
      : fail(attrs.String("errors") == "strict"), ignore(attrs.String("errors") == "ignore") {
    const int64_t code = attrs.Int("replacement_char");
    TR_REQUIRE(InRange(code, kLastCodePoint + 1), "replacement_char {} is no code point", code);
    replacement = static_cast<int32_t>(code);
  }

  bool fail;
  bool ignore;
  int32_t replacement;
};

class Decoder {
 public:
  explicit Decoder(const Attrs& attrs)
      : encoding_(FindInputEncoding(attrs.String("input_encoding"))),
        errors_(attrs),
        first_allowed_(attrs.Bool("replace_control_characters") ? ' ' : 0) {}

  // Calls visit(code, offset) for each character. A byte order mark counts as part of the first.
  template <class Visit>
  void ForEachChar(std::string_view text, const Visit& visit) const {
    std::string_view rest = text;
    const TakeChar take = TakeByteOrderMark(rest);
    for (int64_t offset = 0; !rest.empty(); offset = rest.data() - text.data()) {
      const int32_t code = take(rest);
      if (code >= first_allowed_) {
        visit(code, offset);
        continue;
      }
      TR_REQUIRE(code != kMalformedChar || !errors_.fail, "{} is not valid {} at byte {}",
                 Quote(text), encoding_.name, offset);
      if (!errors_.ignore) visit(errors_.replacement, offset);
    }
  }

 private:
  TakeChar TakeByteOrderMark(std::string_view& text) const {
    if (!encoding_.take_swapped || text.empty()) return encoding_.take;
    for (const TakeChar take : {encoding_.take, encoding_.take_swapped}) {
      if (std::string_view rest = text; take(rest) == 0xfeff) {
        text = rest;
        return take;
      }
    }
    return encoding_.take;
  }

  InputEncoding encoding_;
  ErrorPolicy errors_;
  int32_t first_allowed_;
};

class UnicodeDecode final : public Kernel {
 public:
  explicit UnicodeDecode(const Attrs& attrs) : decoder_(attrs) {}

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, {AddDims(c.shape(0).num_elements(), 1)});
    for (int i = 1; i < c.num_outputs(); ++i) c.set_shape(i, {kUnknownDim});
  }

  void Run(RunContext& c) const override {
    const bool wants_offsets = c.num_outputs() == 3;
    const std::span<const TString> texts = c.input(0).span<TString>();
    int64_t most_chars = 0;
    for (const TString& text : texts) most_chars += std::ssize(text);
    Tensor codes(DType::kInt32, {most_chars});
    Tensor offsets(DType::kInt64, {wants_offsets ? most_chars : 0});
    std::vector<int64_t> splits(texts.size() + 1);
    int64_t count = 0;
    for (size_t row = 0; row < texts.size(); ++row) {
      decoder_.ForEachChar(texts[row], [&](int32_t code, int64_t offset) {
        if (wants_offsets) offsets.data<int64_t>()[count] = offset;
        codes.data<int32_t>()[count++] = code;
      });
      splits[row + 1] = count;
    }
    SetIndexOutput(c, 0, splits);
    c.set_output(1, codes.Rows(0, count));
    if (wants_offsets) c.set_output(2, offsets.Rows(0, count));
  }

 private:
  Decoder decoder_;
};

class UnicodeTranscode final : public Kernel {
 public:
  explicit UnicodeTranscode(const Attrs& attrs)
      : decoder_(attrs), append_(FindOutputEncoding(attrs)) {}

  void InferShapes(ShapeContext& c) const override { SameShapeAsInput(c); }

  void Run(RunContext& c) const override {
    MapStrings<TString>(c, 200, [&](std::string_view text, TString& result) {
      std::string encoded;
      decoder_.ForEachChar(text, [&](int32_t code, int64_t) { append_(encoded, code); });
      SetText(result, encoded);
    });
  }

 private:
  Decoder decoder_;
  AppendChar append_;
};

class UnicodeEncode final : public Kernel {
 public:
  explicit UnicodeEncode(const Attrs& attrs) : errors_(attrs), append_(FindOutputEncoding(attrs)) {}

  void InferShapes(ShapeContext& c) const override {
    WithRank(c.shape(0), 1, "input_values");
    const int64_t splits = WithRank(c.shape(1), 1, "input_splits")[0];
    TR_REQUIRE(splits != 0, "input_splits must not be empty");
    c.set_shape(0, {splits < 0 ? kUnknownDim : splits - 1});
  }

  void Run(RunContext& c) const override {
    const int32_t* codes = c.input(0).data<int32_t>();
    const Tensor wide_splits = AsInt64(c.input(1));
    const std::span<const int64_t> splits = wide_splits.span<int64_t>();
    RequireExactSplits(splits, c.input(0).size(), "input_splits");
    const std::span<TString> texts = c.output(0).span<TString>();
    ParallelFor(texts.size(), 100, [&](int64_t begin, int64_t end) {
      std::string text;
      for (int64_t row = begin; row < end; ++row) {
        text.clear();
        for (int64_t i = splits[row]; i < splits[row + 1]; ++i) Append(text, codes[i]);
        SetText(texts[row], text);
      }
    });
  }

 private:
  static bool IsCharacter(int32_t code) {
    const bool is_reserved = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return InRange(code, kLastCodePoint + 1) && !IsSurrogate(code) && !is_reserved;
  }

  // Ignoring errors drops only what is no code point at all.
  void Append(std::string& text, int32_t code) const {
    if (!IsCharacter(code)) {
      TR_REQUIRE(!errors_.fail, "{} is not a Unicode character", code);
      if (!errors_.ignore) code = errors_.replacement;
      if (!InRange(code, kLastCodePoint + 1)) return;
    }
    append_(text, code);
  }

  ErrorPolicy errors_;
  AppendChar append_;
};

constexpr std::string_view kDecodeAttrs =
    "input_encoding: string, errors: {'strict', 'replace', 'ignore'} = 'replace', "
    "replacement_char = 65533, replace_control_characters = false, Tsplits: index = int64";
constexpr std::string_view kEncodingsNote =
    "Reads only UTF-8, UTF-16, UTF-32, US-ASCII and ISO-8859-1. A byte order mark counts in every "
    "string, not only in the first.";

}  // namespace

OpTable UnicodeOps() {
  static constexpr OpDef kOps[] = {
      {"UnicodeDecode", "(input: string) -> (row_splits: Tsplits, char_values: int32)",
       kDecodeAttrs, Make<UnicodeDecode>, 0, kEncodingsNote},
      {"UnicodeDecodeWithOffsets",
       "(input: string) -> (row_splits: Tsplits, char_values: int32, char_to_byte_starts: int64)",
       kDecodeAttrs, Make<UnicodeDecode>, 0, kEncodingsNote},
      {"UnicodeEncode", "(input_values: int32, input_splits: Tsplits) -> (output: string)",
       "errors: {'ignore', 'replace', 'strict'} = 'replace', "
       "output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}, replacement_char = 65533, "
       "Tsplits: index = int64",
       Make<UnicodeEncode>},
      {"UnicodeTranscode", "(input: string) -> (output: string)",
       "input_encoding: string, output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}, "
       "errors: {'strict', 'replace', 'ignore'} = 'replace', replacement_char = 65533, "
       "replace_control_characters = false",
       Make<UnicodeTranscode>, 0, kEncodingsNote},
  };
  return kOps;
}

}  // namespace tailrace
