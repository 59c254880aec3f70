// Small pieces that the string kernels share.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/parallel.h"
#include "op/kernel.h"

namespace tailrace {

constexpr bool IsAsciiSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr std::string_view StripLeadingSpace(std::string_view text) {
  while (!text.empty() && IsAsciiSpace(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view StripSpace(std::string_view text) {
  while (!text.empty() && IsAsciiSpace(text.back())) text.remove_suffix(1);
  return StripLeadingSpace(text);
}

// Like assignment, but quicker, as `text` must not lie inside `target`.
inline void SetText(TString& target, std::string_view text) {
  std::copy(text.begin(), text.end(), target.Allocate(text.size()));
}

// Calls map(text, result) for each string of input 0 and the element of output 0 in its place.
template <class Result, class Map>
void MapStrings(RunContext& c, double cycles_per_string, const Map& map) {
  const TString* texts = c.input(0).data<TString>();
  Result* results = c.output(0).data<Result>();
  ParallelFor(c.input(0).size(), cycles_per_string, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) map(texts[i].view(), results[i]);
  });
}

// Sets `target` to piece(0), ..., piece(count - 1) with the separator between them.
template <class Piece>
void JoinPieces(TString& target, int64_t count, std::string_view separator, const Piece& piece) {
  if (count == 0) return;
  size_t size = separator.size() * (count - 1);
  for (int64_t i = 0; i < count; ++i) size += std::string_view(piece(i)).size();
  char* at = target.Allocate(size);
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) at = std::copy(separator.begin(), separator.end(), at);
    const std::string_view text = piece(i);
    at = std::copy(text.begin(), text.end(), at);
  }
}

}  // namespace tailrace
