// What the numerics check and the dump share.
#pragma once

#include <memory>
#include <string_view>

#include "op/watched_graph.h"

namespace re2 {
class RE2;
}

namespace tailrace::debug {

// Control flow and calls, whose outputs other ops made. TensorFlow neither checks nor traces them.
bool OnlyRoutesValues(std::string_view op);

inline TensorHealth HealthOf(const WatchedTensor& watched) {
  return watched.health ? *watched.health : MeasureHealth(*watched.tensor);
}

// A regular expression in RE2's syntax.
class Pattern {
 public:
  // `what` names it in the error for bad syntax.
  Pattern(std::string_view text, std::string_view what);

  bool empty() const { return !regex_; }
  // An empty pattern matches nothing.
  bool MatchesStartOf(std::string_view text) const;
  bool MatchesPartOf(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace tailrace::debug
