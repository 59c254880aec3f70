// Ops that show tensors to a person: assertions, printing and formatting.

#include <atomic>
#include <cstdio>
#include <string>
#include <vector>

#include "base/file.h"
#include "kernels/kernel_support.h"
#include "kernels/strings/summary.h"
#include "op/file_access.h"

namespace tailrace {
namespace {

// Every input after the first, each in brackets.
std::string SummarizeData(const RunContext& c, std::string_view separator) {
  std::string text;
  for (int i = 1; i < c.num_inputs(); ++i) {
    text += Format("{}[{}]", i > 1 ? separator : "",
                   SummarizeLeading(c.input(i), c.attrs().Int("summarize")));
  }
  return text;
}

bool WriteAndFlush(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

void AssertShape(ShapeContext& c) { RequireScalar(c.shape(0), "the condition"); }

void RunAssert(RunContext& c) {
  TR_REQUIRE(c.input(0).scalar<bool>(), "assertion failed: {}", SummarizeData(c, " "));
}

class PrintV2 final : public Kernel {
 public:
  explicit PrintV2(const Attrs& attrs) : end_(attrs.String("end")) {
    constexpr std::string_view kFilePrefix = "file://";
    const std::string& stream = attrs.String("output_stream");
    if (stream.starts_with(kFilePrefix)) {
      path_ = stream.substr(kFilePrefix.size());
    } else if (stream == "stdout" || stream == "stderr") {
      stream_ = stream == "stdout" ? stdout : stderr;
    } else {
      TR_REQUIRE(stream == "log(info)" || stream == "log(warning)" || stream == "log(error)",
                 "output_stream is {}, but must be stdout, stderr, log(info), log(warning), "
                 "log(error) or file://PATH",
                 Quote(stream));
      stream_ = stderr;
    }
  }

  void InferShapes(ShapeContext& c) const override { RequireScalar(c.shape(0), "the input"); }

  void Run(RunContext& c) const override {
    const std::string text = std::string(c.input(0).scalar<TString>().view()) + end_;
    if (stream_) return void(WriteAndFlush(stream_, text));
    RequireFileAccess(c, FileUse::kWrite, path_);
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path_.c_str(), "ae"));
    if (!file || !WriteAndFlush(file.get(), text)) FailWithErrno("append to", path_);
  }

 private:
  std::string end_;
  std::string path_;
  std::FILE* stream_ = nullptr;
};

class Print final : public Kernel {
 public:
  explicit Print(const Attrs& attrs) : first_n_(attrs.Int("first_n")) {}

  void InferShapes(ShapeContext& c) const override { SameShapeAsInput(c); }

  void Run(RunContext& c) const override {
    if (first_n_ < 0 || calls_++ < first_n_) {
      WriteAndFlush(stderr, c.attrs().String("message") + SummarizeData(c, "") + '\n');
    }
    c.set_output(0, c.input(0));
  }

 private:
  int64_t first_n_;
  mutable std::atomic<int64_t> calls_ = 0;
};

class StringFormat final : public Kernel {
 public:
  explicit StringFormat(const Attrs& attrs) : limit_(attrs.Int("summarize")) {
    const std::string& placeholder = attrs.String("placeholder");
    std::string_view rest = attrs.String("template");
    // An empty placeholder stands between every two bytes.
    const size_t first_place = placeholder.empty() ? 1 : 0;
    for (size_t at; (at = rest.find(placeholder, first_place)) < rest.size();) {
      literals_.emplace_back(rest.substr(0, at));
      rest.remove_prefix(at + placeholder.size());
    }
    literals_.emplace_back(rest);
    TR_REQUIRE(literals_.size() == attrs.Types("T").size() + 1,
               "the template {} has {} placeholders, but there are {} inputs",
               Quote(attrs.String("template")), literals_.size() - 1, attrs.Types("T").size());
  }

  void InferShapes(ShapeContext& c) const override { ScalarOutputs(c); }

  void Run(RunContext& c) const override {
    std::string text = literals_[0];
    for (int i = 0; i < c.num_inputs(); ++i) {
      text.append(SummarizeEnds(c.input(i), limit_)).append(literals_[i + 1]);
    }
    *c.output(0).data<TString>() = text;
  }

 private:
  int64_t limit_;
  std::vector<std::string> literals_;
};

}  // namespace

OpTable MessageOps() {
  static constexpr OpDef kOps[] = {
      {"Assert", "(condition: bool, data: T) -> ()", "T: list(type) >= 1, summarize = 3",
       MakeFrom<AssertShape, RunAssert>, kStateful},
      {"Print", "(input: T, data: U) -> (output: T)",
       "T: type, U: list(type) >= 0, message = '', first_n = -1, summarize = 3", Make<Print>,
       kStateful, "Nodes with equal attributes may share one count for first_n."},
      {"PrintV2", "(input: string) -> ()", "output_stream = 'stderr', end = '\n'", Make<PrintV2>,
       kStateful | kWritesFiles, "The log streams go to stderr, without a prefix."},
      {"StringFormat", "(inputs: T) -> (output: string)",
       "T: list(type) >= 0, template = '%s', placeholder = '%s', summarize = 3", Make<StringFormat>,
       0, "A resource or variant shows only its kind."},
  };
  return kOps;
}

}  // namespace tailrace
