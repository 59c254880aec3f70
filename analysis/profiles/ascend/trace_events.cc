#include "analysis/profiles/ascend/trace_events.h"

#include <algorithm>

#include "analysis/profiles/ascend/decimal.h"
#include "analysis/text/json.h"
#include "analysis/text/json_tokens.h"
#include "base/error.h"

namespace tailrace::profiles::ascend {
namespace {

void AppendToken(const JsonToken& token, std::string& json) {
  if (token.kind != JsonToken::kClose && json.back() != '{' && json.back() != '[') json += ',';
  if (token.key.data()) {
    AppendJsonString(token.key, json);
    json += ':';
  }
  if (token.kind == JsonToken::kString) {
    AppendJsonString(token.text, json);
  } else {
    json += token.text;
  }
}

class EventAssembler {
 public:
  EventAssembler(bool keeps_args, FunctionRef<void(const TraceEvent&)> sink)
      : keeps_args_(keeps_args), sink_(sink) {}

  bool has_found_events() const { return event_depth_ > 0; }

  void Add(const JsonToken& token) {
    if (!is_in_list_) {
      is_in_list_ = token.kind == JsonToken::kOpen && token.text == "[" &&
                    (token.depth == 0 || token.key == "traceEvents");
      if (is_in_list_) event_depth_ = token.depth + 1;
    } else if (token.depth < event_depth_) {
      is_in_list_ = false;
    } else if (token.depth == event_depth_) {
      if (token.kind == JsonToken::kClose) Finish();
    } else if (is_in_args_) {
      AddArgument(token);
    } else if (token.depth == event_depth_ + 1) {
      AddField(token);
    }
  }

 private:
  void AddField(const JsonToken& token) {
    const std::string_view key = token.key;
    const std::string_view text = token.text;
    if (token.kind == JsonToken::kOpen) {
      is_in_args_ = key == "args" && text == "{";
      if (is_in_args_ && keeps_args_) event_.args = "{";
    } else if (key == "ph") {
      event_.phase = text.empty() ? '\0' : text[0];
    } else if (key == "name") {
      event_.name = text;
    } else if (key == "pid") {
      event_.pid = text;
    } else if (key == "tid") {
      event_.tid = text;
    } else if (key == "cat") {
      event_.category = text;
    } else if (key == "id") {
      event_.id = text;
    } else if (key == "ts") {
      event_.start_ns = ParseThousandths(text);
    } else if (key == "dur") {
      event_.duration_ns =
          std::clamp<int64_t>(ParseThousandths(text).value_or(0), 0, kLongestDurationNs);
    }
  }

  void AddArgument(const JsonToken& token) {
    if (keeps_args_) AppendToken(token, event_.args);
    is_in_args_ = token.depth > event_depth_ + 1;
    if (token.kind != JsonToken::kString || token.depth != event_depth_ + 2) return;
    if (token.key == "name" || token.key == "labels") event_.label = token.text;
    if (token.key == "level") event_.level = token.text;
    if (token.key == "Task Type") event_.task_type = token.text;
  }

  void Finish() {
    sink_(event_);
    // Clearing keeps their memory.
    for (std::string* text : {&event_.name, &event_.category, &event_.pid, &event_.tid, &event_.id,
                              &event_.label, &event_.level, &event_.task_type, &event_.args}) {
      text->clear();
    }
    event_.phase = '\0';
    event_.start_ns.reset();
    event_.duration_ns = 0;
  }

  bool keeps_args_;
  FunctionRef<void(const TraceEvent&)> sink_;
  TraceEvent event_;
  int event_depth_ = 0;
  bool is_in_list_ = false;
  bool is_in_args_ = false;
};

}  // namespace

void ReadTraceEvents(const std::string& path, const ByteCounter& counter, bool keeps_args,
                     FunctionRef<void(const TraceEvent&)> sink) {
  EventAssembler assembler(keeps_args, sink);
  ReadJsonTokens(path, counter, [&](const JsonToken& token) { assembler.Add(token); });
  TR_CHECK(assembler.has_found_events(), kDataLoss, "it holds no list of trace events");
}

}  // namespace tailrace::profiles::ascend
