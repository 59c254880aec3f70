#include "analysis/profiles/ascend/json_files.h"

#include <charconv>
#include <cmath>

#include "analysis/profiles/ascend/paths.h"
#include "analysis/text/json_tokens.h"

namespace tailrace::profiles::ascend {

void ReadSettings(const std::string& path, StringMap<std::string>& settings) {
  ReadJsonTokens(path, nullptr, [&](const JsonToken& token) {
    const bool is_value = token.kind == JsonToken::kString || token.kind == JsonToken::kLiteral;
    if (is_value && token.depth == 1) settings.emplace(token.key, token.text);
  });
}

void ReadCommunication(const std::string& path, const ByteCounter& counter,
                       std::vector<CollectiveCall>& calls) {
  enum Depth { kStep = 1, kCall = 3, kTime = 5 };
  CollectiveCall call;
  ReadJsonTokens(path, counter, [&](const JsonToken& token) {
    std::string_view key = token.key;
    if (token.depth == kStep) {
      call.step = TakePrefix(key, "step") ? ParseInteger(key) : std::nullopt;
    } else if (token.depth == kCall) {
      const size_t at = key.find('@');
      call.name = key.substr(0, at);
      call.group = at == key.npos ? 0 : StringHash()(key.substr(at + 1));
    } else if (token.depth == kTime && key == "Elapse Time(ms)" && call.name != "Total Op Info") {
      double milliseconds = 0;
      std::from_chars(token.text.begin(), token.text.end(), milliseconds);
      call.duration_ns = std::llround(milliseconds * 1e6);
      if (call.duration_ns > 0) calls.push_back(call);
    }
  });
}

}  // namespace tailrace::profiles::ascend
