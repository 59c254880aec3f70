#include "analysis/text/json_tokens.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "base/error.h"

namespace tailrace {
namespace {

// The names of these classes' methods are RapidJSON's.
class Stream {
 public:
  using Ch = char;

  explicit Stream(TextFile& file)
      : file_(&file), at_(file.window().begin()), end_(file.window().end()) {}

  char Peek() const { return *at_; }
  [[gnu::always_inline]] char Take() {
    const char c = *at_;
    if (at_ + 1 < end_) [[likely]] {
      ++at_;
    } else {
      Advance();
    }
    return c;
  }
  size_t Tell() const { return passed_ + (at_ - file_->window().begin()); }
  bool IsAtEnd() const { return at_ == end_ && !file_->has_more(); }

  // Only parsing in place would call these.
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  size_t PutEnd(char*) { return 0; }

 private:
  [[gnu::noinline]] void Advance() {
    at_ = end_;
    if (!file_->has_more()) return;
    passed_ += file_->window().size();
    file_->Advance(0);
    at_ = file_->window().begin();
    end_ = file_->window().end();
  }

  TextFile* file_;
  const char* at_;
  const char* end_;
  size_t passed_ = 0;
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  explicit Handler(FunctionRef<void(const JsonToken&)> sink) : sink_(sink) {}

  bool Null() { return Give(JsonToken::kLiteral, "null"); }
  bool Bool(bool value) { return Give(JsonToken::kLiteral, value ? "true" : "false"); }
  bool RawNumber(const char* text, size_t size, bool) {
    const bool is_finite =
        size > 0 && text[size - 1] >= '0' && text[size - 1] <= '9' && text[text[0] == '-'] <= '9';
    return Give(is_finite ? JsonToken::kLiteral : JsonToken::kString, {text, size});
  }
  bool String(const char* text, size_t size, bool) {
    return Give(JsonToken::kString, {text, size});
  }
  bool Key(const char* text, size_t size, bool) {
    if (size > key_buffer_.size()) key_buffer_.resize(size);
    key_ = {key_buffer_.data(), std::string_view(text, size).copy(key_buffer_.data(), size)};
    return true;
  }
  bool StartObject() { return Open("{"); }
  bool StartArray() { return Open("["); }
  bool EndObject(size_t) { return Close("}"); }
  bool EndArray(size_t) { return Close("]"); }

 private:
  // The parser recurses.
  static constexpr int kMostDepth = 100;

  bool Give(JsonToken::Kind kind, std::string_view text) {
    sink_({kind, depth_, key_, text});
    key_ = {};
    return true;
  }
  bool Open(std::string_view bracket) {
    TR_CHECK(depth_ < kMostDepth, kDataLoss, "it is nested more than {} deep", kMostDepth);
    Give(JsonToken::kOpen, bracket);
    ++depth_;
    return true;
  }
  bool Close(std::string_view bracket) {
    --depth_;
    return Give(JsonToken::kClose, bracket);
  }

  FunctionRef<void(const JsonToken&)> sink_;
  std::string key_buffer_;
  std::string_view key_;
  int depth_ = 0;
};

}  // namespace

void ReadJsonTokens(const std::string& path, const ByteCounter& counter,
                    FunctionRef<void(const JsonToken&)> sink) {
  constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;
  TextFile file(path, counter);
  Stream stream(file);
  Handler handler(sink);
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, handler);
  if (!result.IsError()) return;
  std::string_view problem = rapidjson::GetParseError_En(result.Code());
  problem.remove_suffix(problem.ends_with('.'));
  Fail(Code::kDataLoss, "it is not valid JSON from byte {} on ({})", result.Offset(),
       stream.IsAtEnd() ? "it is cut short" : problem);
}

}  // namespace tailrace
