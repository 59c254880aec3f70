// Ops that measure strings or cut pieces out of them.

#include <array>
#include <optional>
#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/math/broadcast.h"
#include "kernels/ragged/row_splits.h"
#include "kernels/strings/text.h"
#include "kernels/strings/utf8.h"

namespace tailrace {
namespace {

using Tokens = std::vector<std::string_view>;

bool CountsChars(const Attrs& attrs) { return attrs.String("unit") == "UTF8_CHAR"; }

void RunStringLength(RunContext& c) {
  const bool in_chars = CountsChars(c.attrs());
  MapStrings<int32_t>(c, in_chars ? 30 : 4, [&](std::string_view text, int32_t& length) {
    const int64_t skipped =
        in_chars ? std::count_if(text.begin(), text.end(), IsUtf8Continuation) : 0;
    length = static_cast<int32_t>(text.size() - skipped);
  });
}

void RunStringStrip(RunContext& c) {
  MapStrings<TString>(
      c, 30, [](std::string_view text, TString& stripped) { SetText(stripped, StripSpace(text)); });
}

// Both move `at` by up to `count` characters, and return whether there were as many.
bool SkipChars(std::string_view text, int64_t count, size_t& at) {
  for (; count > 0 && at < text.size(); --count) {
    while (++at < text.size() && IsUtf8Continuation(text[at])) continue;
  }
  return count == 0;
}
bool SkipCharsBack(std::string_view text, int64_t count, size_t& at) {
  for (; count > 0 && at > 0; --count) {
    while (--at > 0 && IsUtf8Continuation(text[at])) continue;
  }
  return count == 0;
}

std::optional<std::string_view> CutChars(std::string_view text, int64_t pos, int64_t length) {
  size_t begin = pos < 0 ? text.size() : 0;
  const bool found =
      pos < 0 ? length >= 0 && SkipCharsBack(text, -pos, begin) : SkipChars(text, pos, begin);
  if (!found) return std::nullopt;
  size_t end = begin;
  SkipChars(text, length, end);
  return text.substr(begin, end - begin);
}

std::optional<std::string_view> CutBytes(std::string_view text, int64_t pos, int64_t length) {
  if (pos < 0) pos += std::ssize(text);
  if (!InRange(pos, std::ssize(text) + 1)) return std::nullopt;
  return text.substr(pos, length < 0 ? text.npos : length);
}

void SubstrShape(ShapeContext& c) {
  c.set_shape(0, BroadcastShapes(c.shape(0), MergeShapes(c.shape(1), c.shape(2), "pos and len")));
}

void RunSubstr(RunContext& c) {
  const bool in_chars = CountsChars(c.attrs());
  const auto cut = [&](std::string_view text, int64_t pos, int64_t length, TString& result) {
    const auto piece = in_chars ? CutChars(text, pos, length) : CutBytes(text, pos, length);
    TR_REQUIRE(piece, "pos {} is out of range for the string {}", pos, Quote(text));
    SetText(result, *piece);
  };
  constexpr double kCycles = 40;
  if (c.input(1).size() == 1) {
    const int64_t pos = c.input(1).AsInteger(), length = c.input(2).AsInteger();
    return MapStrings<TString>(c, kCycles, [&](std::string_view text, TString& result) {
      cut(text, pos, length, result);
    });
  }
  const Tensor positions = AsInt64(c.input(1)), lengths = AsInt64(c.input(2));
  const auto cut_run = [&](const ElementRun& run) {
    for (int64_t i = 0; i < run.count; ++i) {
      cut(run.input<TString>(0)[i], run.input<int64_t>(1)[i], run.input<int64_t>(2)[i],
          run.out<TString>()[i]);
    }
  };
  Broadcast({&c.input(0), &positions, &lengths}, c.output(0), {.cycles_per_element = kCycles},
            cut_run);
}

void SplitShape(ShapeContext& c) {
  WithRank(c.shape(0), 1, "the input");
  RequireScalar(c.shape(1), "the separator");
  c.set_shape(0, {kUnknownDim, 2});
  c.set_shape(1, {kUnknownDim});
  c.set_shape(2, {2});
}

// Gives a sparse matrix with one row of tokens for each string.
void SplitRows(RunContext& c, FunctionRef<void(std::string_view, Tokens&)> split) {
  // Rows are split in blocks, so that threads can share the work.
  constexpr int64_t kBlockRows = 256;
  const TString* texts = c.input(0).data<TString>();
  const int64_t rows = c.input(0).size();
  std::vector<Tokens> blocks(CeilDiv(rows, kBlockRows));
  std::vector<int64_t> starts(rows + 1);
  const auto for_each_block = [&](FunctionRef<void(Tokens&, int64_t, int64_t)> visit) {
    ParallelTasks(blocks.size(), [&](int64_t block) {
      visit(blocks[block], block * kBlockRows, std::min(rows, (block + 1) * kBlockRows));
    });
  };
  for_each_block([&](Tokens& tokens, int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const size_t before = tokens.size();
      split(texts[row], tokens);
      starts[row + 1] = static_cast<int64_t>(tokens.size() - before);
    }
  });
  int64_t* shape = c.output(2).data<int64_t>();
  shape[0] = rows;
  shape[1] = *std::max_element(starts.begin(), starts.end());
  for (int64_t row = 0; row < rows; ++row) starts[row + 1] += starts[row];

  int64_t* indices = c.AllocateOutput(0, {starts[rows], 2}).data<int64_t>();
  TString* values = c.AllocateOutput(1, {starts[rows]}).data<TString>();
  for_each_block([&](Tokens& tokens, int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
        indices[2 * i] = row;
        indices[2 * i + 1] = i - starts[row];
        SetText(values[i], tokens[i - starts[begin]]);
      }
    }
  });
}

// Every byte of the delimiter separates tokens. With none, each byte is a token.
void RunStringSplit(RunContext& c) {
  const std::string_view delimiters = c.input(1).scalar<TString>();
  const bool skip_empty = c.attrs().Bool("skip_empty");
  std::array<bool, 256> is_delimiter = {};
  for (const uint8_t byte : delimiters) is_delimiter[byte] = true;
  SplitRows(c, [&](std::string_view text, Tokens& tokens) {
    if (delimiters.empty() || text.empty()) {
      for (const char& byte : text) tokens.emplace_back(&byte, 1);
      return;
    }
    for (size_t begin = 0, at = 0; at <= text.size(); ++at) {
      if (at < text.size() && !is_delimiter[static_cast<uint8_t>(text[at])]) continue;
      if (at > begin || !skip_empty) tokens.emplace_back(text.data() + begin, at - begin);
      begin = at + 1;
    }
  });
}

// A negative `splits` sets no limit.
void SplitAtSpace(std::string_view text, int64_t splits, Tokens& tokens) {
  if (splits == 0) return tokens.push_back(text);
  for (text = StripLeadingSpace(text); !text.empty();) {
    size_t length = 0;
    while (length < text.size() && !IsAsciiSpace(text[length])) ++length;
    tokens.push_back(text.substr(0, length));
    text = StripLeadingSpace(text.substr(length));
    if (--splits == 0) return tokens.push_back(text);
  }
}

void SplitAt(std::string_view text, std::string_view separator, int64_t splits, Tokens& tokens) {
  for (size_t at; splits != 0 && (at = text.find(separator)) != text.npos; --splits) {
    tokens.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  tokens.push_back(text);
}

void RunStringSplitV2(RunContext& c) {
  const std::string_view separator = c.input(1).scalar<TString>();
  const int64_t splits = c.attrs().Int("maxsplit");
  SplitRows(c, [&](std::string_view text, Tokens& tokens) {
    separator.empty() ? SplitAtSpace(text, splits, tokens)
                      : SplitAt(text, separator, splits, tokens);
  });
}

}  // namespace

OpTable SubstringOps() {
  static constexpr OpDef kOps[] = {
      {"StringLength", "(input: string) -> (output: int32)", "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'",
       MakeFrom<SameShapeAsInput, RunStringLength>},
      {"StringStrip", "(input: string) -> (output: string)", "",
       MakeFrom<SameShapeAsInput, RunStringStrip>},
      {"Substr", "(input: string, pos: T, len: T) -> (output: string)",
       "T: index, unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'", MakeFrom<SubstrShape, RunSubstr>},
      {"StringSplit",
       "(input: string, delimiter: string) -> (indices: int64, values: string, shape: int64)",
       "skip_empty = true", MakeFrom<SplitShape, RunStringSplit>},
      {"StringSplitV2",
       "(input: string, sep: string) -> (indices: int64, values: string, shape: int64)",
       "maxsplit = -1", MakeFrom<SplitShape, RunStringSplitV2>},
  };
  return kOps;
}

}  // namespace tailrace
