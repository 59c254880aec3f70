// The ops that make and use queues. A V2 handle points at its queue, and a TF1 handle is a
// reference to the queue's container and name.

#include "kernels/data/fifo_queue.h"
#include "kernels/kernel_support.h"
#include "op/resource_table.h"
#include "op/variable.h"

namespace tailrace {
namespace {

using Element = FifoQueue::Element;

struct QueueName {
  std::string container;
  std::string name;
};

QueueName NameOf(const RunContext& c) {
  const std::string& container = c.attrs().String("container");
  const std::string& shared = c.attrs().String("shared_name");
  // Without sharing, the queue is the node's own. Eager calls differ only in their attributes.
  return {container.empty() ? "localhost" : container,
          shared.empty() ? Format("_{:x}_{}", c.attrs().Hash(), c.node_name()) : shared};
}

void ReferenceShape(ShapeContext& c) {
  c.set_shape(0, {});
  c.SetContentShape(0, {2});
}

void GiveReference(RunContext& c) {
  const auto [container, name] = NameOf(c);
  Tensor names(DType::kString, {2});
  names.data<TString>()[0] = std::string_view(container);
  names.data<TString>()[1] = std::string_view(name);
  auto reference = MakeRef<Variable>(name, DType::kString);
  reference->Assign(std::move(names));
  c.set_output(0, Tensor::OfObject(DType::kResource, std::move(reference)));
}

class MakeQueue final : public Kernel {
 public:
  enum Handle { kReference, kResource };

  MakeQueue(const Attrs& attrs, Handle handle)
      : handle_(handle), layout_{attrs.Types("component_types"), attrs.Shapes("shapes")} {
    const int64_t capacity = attrs.Int("capacity");
    layout_.capacity = capacity < 0 ? INT32_MAX : std::min<int64_t>(capacity, INT32_MAX);
  }

  void InferShapes(ShapeContext& c) const override {
    handle_ == kReference ? ReferenceShape(c) : ScalarOutputs(c);
  }

  void Run(RunContext& c) const override {
    TR_REQUIRE(layout_.shapes.empty() || layout_.shapes.size() == layout_.types.size(),
               "there are {} shapes for {} components", layout_.shapes.size(),
               layout_.types.size());
    for (const Shape& shape : layout_.shapes) {
      TR_REQUIRE(shape.is_known(), "a component's shape must be fully known, but is {}", shape);
    }
    const auto [container, name] = NameOf(c);
    Ref<FifoQueue> queue = c.resources().FindOrCreate<FifoQueue>(
        container, name, [&] { return MakeRef<FifoQueue>(layout_); });
    TR_REQUIRE(queue->layout() == layout_,
               "the shared queue {} has other component_types, shapes or capacity", Quote(name));
    if (handle_ == kReference) return GiveReference(c);
    c.set_output(0, Tensor::OfObject(DType::kResource, std::move(queue)));
  }

 private:
  Handle handle_;
  FifoQueue::Layout layout_;
};

Ref<FifoQueue> QueueOf(const RunContext& c) {
  TR_REQUIRE(!c.attrs().Has("timeout_ms") || c.attrs().Int("timeout_ms") == -1,
             "timeout_ms must be -1, not {}: give the run a timeout", c.attrs().Int("timeout_ms"));
  const Tensor& handle = c.input(0);
  const bool is_handle = handle.dtype() == DType::kResource && handle.size() > 0;
  const auto* reference =
      is_handle ? dynamic_cast<const Variable*>(handle.data<ObjectRef>()->get()) : nullptr;
  if (!reference) return Ref<FifoQueue>::Share(&ObjectAs<FifoQueue>(handle));
  const Tensor names = reference->Read();
  TR_REQUIRE(names.dtype() == DType::kString && names.size() == 2,
             "a queue's handle is two strings, not {}", names);
  const std::string_view container = names.data<TString>()[0], name = names.data<TString>()[1];
  return c.resources().FindOrCreate<FifoQueue>(container, name, [&]() -> Ref<FifoQueue> {
    Fail(Code::kNotFound, "there is no FIFO queue named {}", Quote(name));
  });
}

// `dtype` gives the type of each of an op's `count` components.
void RequireTypes(const FifoQueue& queue, size_t count, FunctionRef<DType(int)> dtype) {
  const std::vector<DType>& types = queue.layout().types;
  TR_REQUIRE(count == types.size(), "the queue has {} components, not {}", types.size(), count);
  for (int i = 0; const DType type : types) {
    TR_REQUIRE(dtype(i) == type, "component {} of the queue is {}, not {}", i, type, dtype(i));
    ++i;
  }
}

template <bool kIsBatch>
void Enqueue(RunContext& c) {
  const Ref<FifoQueue> queue = QueueOf(c);
  const std::vector<Shape>& shapes = queue->layout().shapes;
  RequireTypes(*queue, c.num_inputs() - 1, [&](int i) { return c.dtype(i + 1); });
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (kIsBatch) {
      RequireRankAtLeast(c.shape(i), 1, "each component");
      MergeDims(c.shape(1)[0], c.shape(i)[0], "the components' lengths");
    }
    const Shape shape = c.shape(i).Slice(kIsBatch ? 1 : 0);
    TR_REQUIRE(shapes.empty() || shape == shapes[i - 1],
               "component {} of the queue has shape {}, not {}", i - 1, shapes[i - 1], shape);
  }
  const int64_t count = kIsBatch ? c.shape(1)[0] : 1;
  TR_REQUIRE(count <= INT32_MAX, "{} elements are too many for a queue", count);
  std::vector<Element> elements(count);
  for (int i = 1; i < c.num_inputs(); ++i) {
    // The caller may write to a fed tensor before it is dequeued.
    const Tensor copy = c.input(i).Clone();
    for (int64_t row = 0; row < count; ++row)
      elements[row].push_back(kIsBatch ? copy.Row(row) : copy);
  }
  queue->Enqueue(c, std::move(elements));
}

Ref<FifoQueue> QueueForOutputs(const RunContext& c) {
  Ref<FifoQueue> queue = QueueOf(c);
  RequireTypes(*queue, c.num_outputs(), [&](int i) { return c.output_dtype(i); });
  return queue;
}

void Dequeue(RunContext& c) {
  Element element = std::move(QueueForOutputs(c)->Dequeue(c, 1, 1)[0]);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, std::move(element[i]));
}

void BatchShapes(ShapeContext& c) { RequireScalar(c.shape(1), "n"); }

template <bool kMayBeShort>
void DequeueBatch(RunContext& c) {
  const int64_t wanted = c.input(1).AsInteger();
  TR_REQUIRE(wanted >= 0, "n must not be negative, but is {}", wanted);
  const Ref<FifoQueue> queue = QueueForOutputs(c);
  const std::vector<Shape>& shapes = queue->layout().shapes;
  TR_REQUIRE(!shapes.empty(), "only a queue that has shapes can give a batch");
  const std::vector<Element> elements = queue->Dequeue(c, kMayBeShort ? 1 : wanted, wanted);
  for (int i = 0; i < c.num_outputs(); ++i) {
    std::byte* to = c.AllocateOutput(i, Shape(shapes[i]).Insert(0, std::ssize(elements))).bytes();
    for (const Element& element : elements) {
      CopyElements(element[i].dtype(), element[i].bytes(), to, element[i].size());
      to += element[i].byte_size();
    }
  }
}

void Size(RunContext& c) {
  *c.output(0).data<int32_t>() = static_cast<int32_t>(QueueOf(c)->size());
}
void IsClosed(RunContext& c) { *c.output(0).data<bool>() = QueueOf(c)->is_closed(); }
void Close(RunContext& c) { QueueOf(c)->Close(c, c.attrs().Bool("cancel_pending_enqueues")); }

constexpr std::string_view kQueueAttrs =
    "component_types: list(type) >= 1, shapes: list(shape) >= 0 = [], capacity = -1, "
    "container = '', shared_name = ''";
constexpr std::string_view kEnqueueAttrs = "Tcomponents: list(type) >= 1, timeout_ms = -1";
constexpr std::string_view kDequeueAttrs = "component_types: list(type) >= 1, timeout_ms = -1";
constexpr std::string_view kNote =
    "Only another thread can end a wait, as a run's ops execute one after another. A long wait "
    "draws a warning.";

}  // namespace

// An op that takes a reference, and its V2 form.
#define TR_QUEUE_OP(name, rest_of_signature, attrs, ...)                                      \
  {name, "(handle: ref string" rest_of_signature, attrs, MakeFrom<__VA_ARGS__>}, {            \
    name "V2", "(handle: resource" rest_of_signature, attrs, MakeFrom<__VA_ARGS__>, kStateful \
  }

OpTable QueueOps() {
  static constexpr OpDef kOps[] = {
      {"FIFOQueue", "() -> (handle: ref string)", kQueueAttrs,
       Make<MakeQueue, MakeQueue::kReference>, kStateful, kNote},
      {"FIFOQueueV2", "() -> (handle: resource)", kQueueAttrs,
       Make<MakeQueue, MakeQueue::kResource>, kStateful, kNote},
      {"RandomShuffleQueue", "() -> (handle: ref string)",
       "component_types: list(type) >= 1, shapes: list(shape) >= 0 = [], capacity = -1, "
       "min_after_dequeue = 0, seed = 0, seed2 = 0, container = '', shared_name = ''",
       MakeFrom<ReferenceShape, GiveReference>, kStateful,
       "It gives only a name: the queue cannot be filled or emptied."},
      TR_QUEUE_OP("QueueEnqueue", ", components: Tcomponents) -> ()", kEnqueueAttrs, UnknownShapes,
                  Enqueue<false>),
      TR_QUEUE_OP("QueueEnqueueMany", ", components: Tcomponents) -> ()", kEnqueueAttrs,
                  UnknownShapes, Enqueue<true>),
      TR_QUEUE_OP("QueueDequeue", ") -> (components: component_types)", kDequeueAttrs,
                  UnknownShapes, Dequeue),
      TR_QUEUE_OP("QueueDequeueMany", ", n: int32) -> (components: component_types)", kDequeueAttrs,
                  BatchShapes, DequeueBatch<false>),
      TR_QUEUE_OP("QueueDequeueUpTo", ", n: int32) -> (components: component_types)", kDequeueAttrs,
                  BatchShapes, DequeueBatch<true>),
      TR_QUEUE_OP("QueueSize", ") -> (size: int32)", "", ScalarOutputs, Size),
      TR_QUEUE_OP("QueueIsClosed", ") -> (is_closed: bool)", "", ScalarOutputs, IsClosed),
      TR_QUEUE_OP("QueueClose", ") -> ()", "cancel_pending_enqueues = false", UnknownShapes, Close),
  };
  return kOps;
}

}  // namespace tailrace
