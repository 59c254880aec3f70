// Regular expressions, in RE2's syntax.

#include <re2/re2.h>

#include <memory>
#include <string>

#include "base/mutex.h"
#include "kernels/kernel_support.h"
#include "kernels/strings/text.h"

namespace tailrace {
namespace {

constexpr double kCyclesPerString = 400;

re2::StringPiece ToPiece(std::string_view text) { return {text.data(), text.size()}; }

std::shared_ptr<const RE2> Compile(std::string_view pattern) {
  auto regex = std::make_shared<const RE2>(ToPiece(pattern), RE2::Quiet);
  TR_REQUIRE(regex->ok(), "the pattern {} is not valid: {}", Quote(pattern), regex->error());
  return regex;
}

// The Static ops have the pattern and the rewrite as attributes, and the others as inputs.
class RegexKernel : public Kernel {
 public:
  explicit RegexKernel(const Attrs& attrs) {
    if (attrs.Has("pattern")) latest_ = Compile(attrs.String("pattern"));
  }

  void InferShapes(ShapeContext& c) const override {
    if (c.num_inputs() > 1) RequireScalar(c.shape(1), "the pattern");
    if (c.num_inputs() > 2) RequireScalar(c.shape(2), "the rewrite");
    SameShapeAsInput(c);
  }

 protected:
  std::shared_ptr<const RE2> FindRegex(const RunContext& c) const {
    if (c.num_inputs() == 1) return latest_;
    const std::string_view pattern = c.input(1).scalar<TString>();
    const Lock lock(mutex_);
    if (!latest_ || latest_->pattern() != pattern) latest_ = Compile(pattern);
    return latest_;
  }

 private:
  // Compiling costs far more than matching, and a pattern seldom changes between calls.
  mutable Mutex mutex_;
  mutable std::shared_ptr<const RE2> latest_;
};

class RegexFullMatch final : public RegexKernel {
 public:
  using RegexKernel::RegexKernel;

  void Run(RunContext& c) const override {
    const std::shared_ptr<const RE2> regex = FindRegex(c);
    MapStrings<bool>(c, kCyclesPerString, [&](std::string_view text, bool& matches) {
      matches = regex->Match(ToPiece(text), 0, text.size(), RE2::ANCHOR_BOTH, nullptr, 0);
    });
  }
};

class RegexReplace final : public RegexKernel {
 public:
  using RegexKernel::RegexKernel;

  void Run(RunContext& c) const override {
    const std::shared_ptr<const RE2> regex = FindRegex(c);
    const re2::StringPiece rewrite = ToPiece(
        c.num_inputs() == 1 ? c.attrs().String("rewrite") : c.input(2).scalar<TString>().view());
    const bool replace_all = c.attrs().Bool("replace_global");
    MapStrings<TString>(c, kCyclesPerString, [&](std::string_view text, TString& result) {
      std::string edited(text);
      if (replace_all) {
        RE2::GlobalReplace(&edited, *regex, rewrite);
      } else {
        RE2::Replace(&edited, *regex, rewrite);
      }
      SetText(result, edited);
    });
  }
};

}  // namespace

OpTable RegexOps() {
  static constexpr OpDef kOps[] = {
      {"RegexFullMatch", "(input: string, pattern: string) -> (output: bool)", "",
       Make<RegexFullMatch>},
      {"StaticRegexFullMatch", "(input: string) -> (output: bool)", "pattern: string",
       Make<RegexFullMatch>},
      {"RegexReplace", "(input: string, pattern: string, rewrite: string) -> (output: string)",
       "replace_global = true", Make<RegexReplace>},
      {"StaticRegexReplace", "(input: string) -> (output: string)",
       "pattern: string, rewrite: string, replace_global = true", Make<RegexReplace>},
  };
  return kOps;
}

}  // namespace tailrace
