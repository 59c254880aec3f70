#include "fuzz/mutators/values.h"

#include "fuzz/mutators/messages.h"
#include "tensor/dispatch.h"

namespace tailrace::fuzz {
namespace {

constexpr int64_t kMostElements = 1024;
constexpr DTypeSet kConstantTypes = kNumberTypes | DType::kBool | DType::kString;

std::string OrdinaryText(Random& random) {
  return random.Pick({"",
                      "a",
                      "a b",
                      "1",
                      "-2.5e3",
                      "1,2,\"x\"",
                      "(a|b)*",
                      "\\1",
                      "UTF-8",
                      "UTF-16-BE",
                      "UTF-32-BE",
                      "h\xc3\xa9\xf0\x9f\x99\x82",
                      "\xe2\x82",
                      "YWJj",
                      "ab,bc->ac",
                      "...a,...a->...",
                      "aa->a",
                      "{} {}",
                      "NHWC",
                      "NCHW",
                      "a text that is too long to be stored inline"});
}

void SetNumber(Tensor& tensor, int64_t i, int64_t integer, double real) {
  Dispatch<kNumberTypes | DType::kBool>(tensor.dtype(), [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      tensor.data<T>()[i] = static_cast<T>(integer);
    } else {
      tensor.data<T>()[i] = T(static_cast<float>(real));
    }
  });
}

template <class T, class Change>
std::vector<T> MutateList(std::vector<T> items, Random& random, const Change& change) {
  if (items.empty() || random.OneIn(6)) {
    items.push_back(items.empty() ? change(T()) : T(random.Pick(items)));
  } else if (random.OneIn(6)) {
    items.erase(items.begin() + random.Below(items.size()));
  } else {
    T& item = items[random.Below(items.size())];
    item = change(item);
  }
  return items;
}

}  // namespace

DType OrdinaryDType(DTypeSet allowed, Random& random) {
  const DTypeSet usable = allowed.empty() ? kConstantTypes : allowed & kConstantTypes;
  if (usable.contains(DType::kFloat32) && random.OneIn(2)) return DType::kFloat32;
  for (;;) {
    const auto dtype = static_cast<DType>(random.Below(32));
    if ((usable.empty() ? allowed : usable).contains(dtype)) return dtype;
  }
}

Tensor OrdinaryTensor(DType dtype, const Shape& shape, Random& random) {
  Tensor tensor(dtype, shape);
  const bool counts = random.OneIn(4);
  const int64_t lowest = random.Below(2), spread = 1 + random.Below(3);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (dtype == DType::kString) {
      tensor.data<TString>()[i] = OrdinaryText(random);
    } else {
      SetNumber(tensor, i, counts ? i : lowest + random.Below(spread),
                0.25 * static_cast<double>(random.Below(6) + lowest));
    }
  }
  return tensor;
}

AttrValue OrdinaryAttr(const AttrSchema& attr, Random& random) {
  const int64_t count = std::max(attr.minimum.value_or(0), random.Below(4));
  const Shape shape = random.Pick<Shape>({{}, {2}, {2, 3}, {kUnknownDim, 2}, Shape::Unknown()});
  const DType dtype = OrdinaryDType(attr.allowed_types, random);
  switch (attr.kind) {
    case AttrKind::kInt:
      return count;
    case AttrKind::kFloat:
      return random.Pick({0.0f, 0.5f, 1.0f, 2.0f});
    case AttrKind::kBool:
      return random.OneIn(2);
    case AttrKind::kType:
      return dtype;
    case AttrKind::kString:
      return attr.allowed_strings.empty() ? OrdinaryText(random)
                                          : random.Pick(attr.allowed_strings);
    case AttrKind::kShape:
      return shape;
    case AttrKind::kTensor:
      return OrdinaryTensor(dtype, {2}, random);
    case AttrKind::kInts: {
      // Mostly a window's sizes or strides, which are 1 for the batch and the channels.
      std::vector<int64_t> values(random.Pick<int64_t>({count, 2, 4, 4, 4, 5, 5, 8}), 1);
      for (size_t i = 1; i + 1 < values.size(); ++i) values[i] += random.Below(3);
      return values;
    }
    case AttrKind::kFloats:
      return std::vector<float>(count, 1.5);
    case AttrKind::kTypes:
      return std::vector<DType>(count, dtype);
    case AttrKind::kStrings:
      return std::vector<std::string>(count, OrdinaryText(random));
    case AttrKind::kShapes:
      return std::vector<Shape>(count, shape);
    default:
      return {};
  }
}

Shape MutateShape(Shape shape, Random& random) {
  if (!shape.has_rank()) return {};
  const int64_t dim = random.Pick<int64_t>({0, 0, 1, 2, 3, 4, 5, 7, 8, 17, 33});
  if (shape.rank() == 0 || random.OneIn(5)) {
    return shape.Insert(static_cast<int>(random.Below(shape.rank() + 1)), dim);
  }
  const auto axis = static_cast<int>(random.Below(shape.rank()));
  if (random.OneIn(5)) return shape.Erase(axis);
  if (random.OneIn(5)) {
    // An empty tensor may have any other dimension.
    shape.Set(axis, random.HostileInteger() & INT64_MAX);
    return shape.Set(random.Below(shape.rank()), 0);
  }
  return shape.Set(axis, dim);
}

Tensor Resized(const Tensor& tensor, const Shape& shape) {
  TR_REQUIRE(shape.num_elements() <= kMostElements, "{} is too large", shape);
  Tensor result = Tensor::Zeros(tensor.dtype(), shape);
  for (int64_t done = 0; tensor.size() > 0 && done < result.size(); done += tensor.size()) {
    CopyElements(tensor.dtype(), tensor.bytes(), result.bytes() + done * SizeOf(tensor.dtype()),
                 std::min(tensor.size(), result.size() - done));
  }
  return result;
}

Tensor MutateTensor(const Tensor& tensor, Random& random) {
  if (tensor.size() == 0 || random.OneIn(tensor.rank() == 0 ? 10 : 3)) {
    return Resized(tensor, MutateShape(tensor.shape(), random));
  }
  Tensor result = tensor.Clone();
  const int64_t first = random.Below(result.size());
  if (result.dtype() == DType::kString) {
    TString& text = result.data<TString>()[first];
    text = random.OneIn(4) ? OrdinaryText(random) : MutateBytes(text);
    return result;
  }
  const int64_t integer = random.HostileInteger();
  const double real = random.HostileReal();
  const int64_t end = random.OneIn(4) ? result.size() : first + 1;
  for (int64_t i = first; i < end; ++i) SetNumber(result, i, integer, real);
  return result;
}

AttrValue MutateAttr(AttrValue value, Random& random) {
  const auto integer = [&](int64_t) { return random.HostileInteger(); };
  const auto real = [&](float) { return static_cast<float>(random.HostileReal()); };
  const auto dtype = [&](DType) {
    const auto any = static_cast<DType>(random.Below(32));
    return random.OneIn(8) ? WithRef(any) : any;
  };
  const auto text = [&](const std::string& old) { return MutateBytes(old); };
  const auto shape = [&](Shape old) {
    if (old.rank() <= 0 || random.OneIn(2)) return MutateShape(old, random);
    if (random.OneIn(4)) return Shape::Unknown();
    return old.Set(random.Below(old.rank()), std::max(random.HostileInteger(), kUnknownDim));
  };
  const auto mutate = [&]<class T>(const auto& change) {
    if (const T* item = value.get_if<T>()) {
      value = change(*item);
    } else if (const auto* list = value.get_if<std::vector<T>>()) {
      value = MutateList(*list, random, change);
    }
  };
  if (value.kind() == AttrKind::kEmptyList) return std::vector<int64_t>{integer(0)};
  if (const bool* flag = value.get_if<bool>()) return !*flag;
  if (const auto* tensor = value.get_if<TensorAttr>()) return MutateTensor(tensor->get(), random);
  mutate.operator()<int64_t>(integer);
  mutate.operator()<float>(real);
  mutate.operator()<DType>(dtype);
  mutate.operator()<std::string>(text);
  mutate.operator()<Shape>(shape);
  return value;
}

}  // namespace tailrace::fuzz
