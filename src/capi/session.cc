// Sessions: opening, running and closing.
#include "capi/session.h"

#include <algorithm>
#include <cstring>

#include "capi/buffer.h"
#include "capi/config.h"
#include "capi/device.h"
#include "capi/graph.h"
#include "capi/ownership.h"
#include "capi/settings.h"
#include "capi/step_stats.h"
#include "capi/tensor.h"

using namespace tailrace;
using namespace tailrace::capi;

struct TF_SessionOptions {
  SessionOptions config;
  std::string target;
};

namespace {

SessionOptions ConfigOf(const TF_SessionOptions* options) {
  if (!options) return {};
  TR_CHECK(options->target.empty(), kUnimplemented,
           "Tailrace does not support servers, so a session cannot have the target {}",
           Quote(options->target));
  return options->config;
}

TF_Session& Unwrap(TF_Session* session) { return Deref(session, "the session"); }

// A run's tensors, in memory from the thread's free lists.
class TensorArray {
 public:
  explicit TensorArray(size_t count) : memory_(count * sizeof(Tensor)), count_(count) {
    std::uninitialized_default_construct_n(memory_.data<Tensor>(), count);
  }
  TensorArray(const TensorArray&) = delete;
  TensorArray& operator=(const TensorArray&) = delete;
  ~TensorArray() { std::destroy_n(memory_.data<Tensor>(), count_); }

  std::span<Tensor> span() const { return {memory_.data<Tensor>(), count_}; }

 private:
  AlignedBytes memory_;
  size_t count_;
};

// Null unless the feed is a placeholder that says something of its shape.
const Shape* DeclaredShape(Endpoint feed) {
  const Node& node = *feed.node;
  if (!node.op.starts_with("Placeholder")) return nullptr;
  const AttrValue* attr = node.attrs.Find("shape");
  const Shape* shape = attr ? attr->get_if<Shape>() : nullptr;
  if (shape && shape->has_rank()) return shape;
  attr = node.attrs.Find("_output_shapes");
  const auto* recorded = attr ? attr->get_if<std::vector<Shape>>() : nullptr;
  return recorded && !recorded->empty() ? &recorded->front() : nullptr;
}

[[gnu::cold]] void ReportWrongShape(TF_Session& session, Endpoint feed, const Tensor& value) {
  const std::string message = Format("the input {} has the declared shape {}, but was fed {}",
                                     Quote(ToString(feed)), *DeclaredShape(feed), value.shape());
  if (RefusesWrongShapes()) Throw(Code::kInvalidArgument, message);
  const Lock lock(session.mutex);
  if (session.warned_inputs.insert(feed.node).second) {
    Warn(message + "; set TAILRACE_CHECK_SHAPES=1 to refuse such feeds");
  }
}

// If the failure is about an input that a fetch's signature has and the run lacks, says so.
[[gnu::cold]] void NameSignature(const Model& model, const Request& request, Error& error) {
  const auto has = [](std::span<const Endpoint> endpoints, const TensorSpec& spec) {
    return std::find(endpoints.begin(), endpoints.end(), spec.endpoint) != endpoints.end();
  };
  for (const Signature& signature : model.signatures()) {
    const auto fetched = std::find_if(signature.outputs.begin(), signature.outputs.end(),
                                      [&](const auto& spec) { return has(request.fetches, spec); });
    if (fetched == signature.outputs.end()) continue;
    std::vector<std::string> inputs;
    bool is_cause = false;
    for (const TensorSpec& input : signature.inputs) {
      inputs.push_back(Format("{} ({}{})", Quote(input.tensor_name), input.dtype, input.shape));
      is_cause |= input.endpoint.node && !has(request.feeds, input) &&
                  error.message().find(Quote(input.endpoint.node->name)) != std::string::npos;
    }
    if (!is_cause) continue;
    error =
        Error(error.code(), Format("{}. The fetch {} belongs to the signature {}, which takes: {}",
                                   error.message(), Quote(fetched->tensor_name),
                                   Quote(signature.key), Join(inputs)));
    return;
  }
}

// The arguments that TF_SessionRun and TF_SessionPRun share.
struct Call {
  const TF_Output* inputs;
  TF_Tensor* const* input_values;
  int num_inputs;
  const TF_Output* outputs;
  TF_Tensor** output_values;
  int num_outputs;
  const TF_Operation* const* targets;
  int num_targets;
};

Request RequestOf(const Call& call) {
  return {Endpoints(call.inputs, call.num_inputs, "inputs"),
          Endpoints(call.outputs, call.num_outputs, "outputs"),
          Nodes(call.targets, call.num_targets, "targets")};
}

using Runner = FunctionRef<void(const Request&, std::span<const Tensor>, std::span<Tensor>)>;

void Run(TF_Session* handle, const Call& call, Runner run) {
  const auto outputs = Array(call.output_values, call.num_outputs, "output_values");
  std::fill(outputs.begin(), outputs.end(), nullptr);
  TF_Session& session = Unwrap(handle);
  const Request request = RequestOf(call);
  const auto inputs = Array(call.input_values, call.num_inputs, "input_values");

  const TensorArray tensors(inputs.size() + outputs.size());
  const std::span<Tensor> values = tensors.span().first(inputs.size());
  const std::span<Tensor> results = tensors.span().last(outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Endpoint feed = request.feeds[i];
    TR_REQUIRE(inputs[i], "input_values[{}], the value for {}, is null", i, Quote(ToString(feed)));
    // Threads may share a feed, and copying a small one is cheaper than contending for its count.
    constexpr size_t kLargestCopiedFeed = 512;
    const Tensor& fed = inputs[i]->tensor;
    values[i] = IsPlain(fed.dtype()) && fed.byte_size() <= kLargestCopiedFeed ? fed.Clone() : fed;
    const Shape* declared = DeclaredShape(feed);
    if (declared && !declared->IsCompatibleWith(values[i].shape())) [[unlikely]] {
      ReportWrongShape(session, feed, values[i]);
    }
  }
  try {
    run(request, values, results);
  } catch (Error& error) {
    if (session.model) NameSignature(*session.model, request, error);
    throw;
  }
  ExportAll(results, outputs, "TF_SessionRun");
}

std::shared_ptr<PartialRun> FindPartialRun(TF_Session& session, std::string_view handle) {
  const Lock lock(session.mutex);
  const auto found = session.partial_runs.find(handle);
  TR_REQUIRE(found != session.partial_runs.end(),
             "the partial run {} has finished, or was not set up in this session", Quote(handle));
  return found->second;
}

}  // namespace

TF_SessionOptions* TF_NewSessionOptions() {
  return HandOut({"TF_SessionOptions"}, new (std::nothrow) TF_SessionOptions, __func__);
}

void TF_DeleteSessionOptions(TF_SessionOptions* options) {
  TakeBack({"TF_SessionOptions"}, options, __func__);
}

void TF_SetConfig(TF_SessionOptions* options, const void* proto, size_t length, TF_Status* status) {
  Guard(status, [&] {
    Deref(options, "the options object").config =
        DecodeConfig(Bytes(proto, length, "the ConfigProto"));
  });
}

void TF_SetTarget(TF_SessionOptions* options, const char* target) {
  if (options) Guard(nullptr, [&] { options->target = target ? target : ""; });
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return Guard(status, [&] {
    const auto session = MakeRef<Session>(Deref(graph, "the graph").graph, ConfigOf(options));
    return HandOut(kSessionKind, new TF_Session{session}, "TF_NewSession");
  });
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* run_options, const char* folder,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  return Guard(status, [&] {
    if (run_options) DecodeRunOptions(BufferBytes(run_options, "the RunOptions"));
    TR_REQUIRE(!meta_graph_def || !meta_graph_def->data, "the MetaGraphDef's buffer is not empty");
    LoadOptions load{.tags = std::vector<std::string>(),
                     .session = ConfigOf(options),
                     .graph = Deref(graph, "the graph").graph};
    for (const char* tag : Array(tags, num_tags, "tags")) {
      load.tags->emplace_back(Text(tag, "a tag"));
    }
    const Ref<Model> model = Model::LoadSavedModel(std::string(Text(folder, "the folder")), load);
    if (meta_graph_def) FillBuffer(meta_graph_def, model->meta_graph().view());
    return HandOut(kSessionKind, new TF_Session{model->session(), model},
                   "TF_LoadSessionFromSavedModel");
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  Guard(status, [&] { Unwrap(session).session->Close(); });
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  SetOk(status);
  if (session && !WasDeleted(session)) TF_CloseSession(session, status);
  TakeBack(kSessionKind, session, __func__);
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* run_metadata, TF_Status* status) {
  const auto run = [&](const Request& request, std::span<const Tensor> values,
                       std::span<Tensor> results) {
    RunOptions options;
    std::unique_ptr<StepStats> stats;
    if (run_options) {
      const std::string_view proto = BufferBytes(run_options, "the RunOptions");
      options = DecodeRunOptions(proto);
      if (run_metadata && AsksForTrace(proto)) stats = std::make_unique<StepStats>();
      options.observer = stats.get();
    }
    TR_REQUIRE(!run_metadata || !run_metadata->data, "the RunMetadata's buffer is not empty");
    session->session->Run(request, values, results, options);
    if (run_metadata) FillBuffer(run_metadata, stats ? stats->EncodeRunMetadata() : "");
  };
  Guard(status, [&] {
    Run(session,
        {inputs, input_values, num_inputs, outputs, output_values, num_outputs, targets,
         num_targets},
        run);
  });
}

void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs, int num_inputs,
                         const TF_Output* outputs, int num_outputs,
                         const TF_Operation* const* targets, int num_targets, const char** handle,
                         TF_Status* status) {
  Guard(status, [&] {
    Deref(handle, "the place for the handle") = nullptr;
    auto run = std::make_shared<PartialRun>(
        Unwrap(session).session, RequestOf({inputs, nullptr, num_inputs, outputs, nullptr,
                                            num_outputs, targets, num_targets}));
    const Lock lock(session->mutex);
    const std::string name = Format("partial_run_{}", ++session->partial_runs_started);
    session->partial_runs[name] = std::move(run);
    *handle = std::strcpy(new char[name.size() + 1], name.c_str());
  });
}

void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs,
                    TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                    TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                    int num_targets, TF_Status* status) {
  const auto step = [&](const Request& request, std::span<const Tensor> values,
                        std::span<Tensor> results) {
    const std::shared_ptr<PartialRun> run = FindPartialRun(*session, Text(handle, "the handle"));
    run->Step(request, values, results);
    const Lock lock(session->mutex);
    if (run->is_finished()) session->partial_runs.erase(handle);
  };
  Guard(status, [&] {
    Run(session,
        {inputs, input_values, num_inputs, outputs, output_values, num_outputs, targets,
         num_targets},
        step);
  });
}

void TF_DeletePRunHandle(const char* handle) { delete[] handle; }

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status) {
  return Guard(status, [&] { return Unwrap(session), NewDeviceList("TF_SessionListDevices"); });
}
