#include "debug/watching.h"

#include <re2/re2.h>

namespace tailrace::debug {
namespace {

bool Matches(const RE2* regex, std::string_view text, RE2::Anchor anchor) {
  return regex && regex->Match({text.data(), text.size()}, 0, text.size(), anchor, nullptr, 0);
}

}  // namespace

bool OnlyRoutesValues(std::string_view op) {
  static constexpr std::string_view kOps[] = {"Identity",
                                              "IdentityN",
                                              "LoopCond",
                                              "If",
                                              "StatelessIf",
                                              "Case",
                                              "StatelessCase",
                                              "While",
                                              "StatelessWhile",
                                              "PartitionedCall",
                                              "StatefulPartitionedCall"};
  return std::find(std::begin(kOps), std::end(kOps), op) != std::end(kOps);
}

Pattern::Pattern(std::string_view text, std::string_view what) {
  if (text.empty()) return;
  regex_ = std::make_shared<const RE2>(std::string(text), RE2::Quiet);
  TR_REQUIRE(regex_->ok(), "{} {} is not a valid pattern: {}", what, Quote(text), regex_->error());
}

bool Pattern::MatchesStartOf(std::string_view text) const {
  return Matches(regex_.get(), text, RE2::ANCHOR_START);
}

bool Pattern::MatchesPartOf(std::string_view text) const {
  return Matches(regex_.get(), text, RE2::UNANCHORED);
}

}  // namespace tailrace::debug
