#include "plugin/custom_op.h"

#include <algorithm>

#include "base/mutex.h"
#include "graph/op_def_proto.h"
#include "kernels/add_ops.h"
#include "kernels/registry.h"

namespace tailrace::plugin {
namespace {

thread_local Registration* current_registration = nullptr;

// Kernels are kept apart from ops, as another library may bring them, earlier or later.
struct KernelTable {
  Mutex mutex;
  std::vector<KernelDef> kernels;
};

KernelTable& TheKernels() {
  static KernelTable& table = *new KernelTable;
  return table;
}

std::string DescribeConstraints(const KernelDef& kernel) {
  std::vector<std::string> parts;
  for (const auto& [name, dtype] : kernel.constraints)
    parts.push_back(Format("{}={}", name, dtype));
  if (!kernel.label.empty()) parts.push_back(Format("the label {}", Quote(kernel.label)));
  return parts.empty() ? "any attributes" : Join(parts, " and ");
}

void CheckNoRival(const KernelDef& kernel, const std::vector<KernelDef>& others) {
  for (const KernelDef& other : others) {
    TR_CHECK(other.op != kernel.op || other.constraints != kernel.constraints ||
                 other.label != kernel.label || other.priority != kernel.priority,
             kAlreadyExists, "the op {} already has a kernel for {}", Quote(kernel.op),
             DescribeConstraints(kernel));
  }
}

void CheckFitsOp(const KernelDef& kernel, const OpSchema& op) {
  TR_CHECK(IsCustom(op), kAlreadyExists, "the op {} is built in, and cannot have another kernel",
           Quote(op.name));
  for (const auto& [name, dtype] : kernel.constraints) {
    const AttrSchema* attr = op.FindAttr(name);
    TR_REQUIRE(attr && (attr->kind == AttrKind::kType || attr->kind == AttrKind::kTypes),
               "a kernel of the op {} constrains {}, which is not one of its type attributes",
               Quote(op.name), Quote(name));
  }
}

bool Serves(const KernelDef& kernel, const Attrs& attrs) {
  for (const auto& [name, dtype] : kernel.constraints) {
    const AttrValue* value = attrs.Find(name);
    if (!value) return false;
    const auto* list = value->get_if<std::vector<DType>>();
    if (list ? std::count(list->begin(), list->end(), dtype) != list->size()
             : *value != AttrValue(dtype))
      return false;
  }
  return kernel.label == (attrs.Has("_kernel") ? attrs.String("_kernel") : "");
}

}  // namespace

Registration::Registration() : outer_(std::exchange(current_registration, this)) {}

Registration::~Registration() { current_registration = outer_; }

Registration* Registration::Current() { return current_registration; }

void Registration::Extend(FunctionRef<void(Registration&)> add) {
  if (!current_registration) {
    Registration alone;
    add(alone);
    alone.Commit();
    return;
  }
  try {
    add(*current_registration);
  } catch (...) {
    current_registration->Spoil(CurrentError());
    throw;
  }
}

void Registration::Add(std::unique_ptr<CustomOp> op) {
  for (const auto& other : ops_) {
    if (other->schema.name != op->schema.name) continue;
    TR_CHECK(allows_repeats_ && EncodeOpDef(other->schema) == EncodeOpDef(op->schema),
             kAlreadyExists, "the op {} is defined twice", Quote(op->schema.name));
    return;
  }
  op->schema.def = op.get();
  op->schema.flags |= kCustomFlag;
  ops_.push_back(std::move(op));
}

void Registration::Add(KernelDef kernel) {
  if (allows_repeats_ && std::find(kernels_.begin(), kernels_.end(), kernel) != kernels_.end())
    return;
  CheckNoRival(kernel, kernels_);
  kernels_.push_back(std::move(kernel));
}

void Registration::Spoil(const Error& error) {
  if (!error_) error_ = error;
}

std::vector<const CustomOp*> Registration::Commit() {
  if (error_) Throw(error_->code(), error_->message());
  std::vector<const OpSchema*> schemas;
  for (const auto& op : ops_) schemas.push_back(&op->schema);
  for (const KernelDef& kernel : kernels_) {
    const auto own = std::find_if(schemas.begin(), schemas.end(),
                                  [&](const OpSchema* op) { return op->name == kernel.op; });
    if (const OpSchema* op = own != schemas.end() ? *own : FindOp(kernel.op))
      CheckFitsOp(kernel, *op);
  }

  KernelTable& table = TheKernels();
  const Lock lock(table.mutex);
  CheckOpNamesAreFree(schemas);
  for (const KernelDef& kernel : kernels_) CheckNoRival(kernel, table.kernels);
  AddOps(schemas);
  table.kernels.insert(table.kernels.end(), kernels_.begin(), kernels_.end());
  std::vector<const CustomOp*> ops;
  for (auto& op : ops_) ops.push_back(op.release());
  return ops;
}

KernelDef ChooseKernel(const std::string& op, const Attrs& attrs) {
  KernelTable& table = TheKernels();
  const Lock lock(table.mutex);
  const KernelDef* best = nullptr;
  std::vector<std::string> others;
  for (const KernelDef& kernel : table.kernels) {
    if (kernel.op != op) continue;
    if (!Serves(kernel, attrs)) {
      others.push_back(DescribeConstraints(kernel));
    } else if (!best || kernel.priority > best->priority) {
      best = &kernel;
    }
  }
  if (best) return *best;
  TR_CHECK(!others.empty(), kNotFound, "no loaded library has a CPU kernel for this op");
  KernelDef wanted;
  for (const Attr& attr : attrs.entries()) {
    if (const auto* dtype = attr.value.get_if<DType>())
      wanted.constraints.emplace_back(attr.name, *dtype);
  }
  Fail(Code::kNotFound, "there is no CPU kernel for {}, only for: {}",
       wanted.constraints.empty() ? "these attributes" : DescribeConstraints(wanted), Join(others));
}

}  // namespace tailrace::plugin
