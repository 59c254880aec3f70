#pragma once

#include <atomic>
#include <cmath>

#include "tailrace/op_imports.h"
#include "tensorflow/core/framework/tensor_shape.h"

namespace tensorflow {

// Copies share their elements. Asking for the wrong dtype or rank fails the op's call.
class Tensor {
 public:
  Tensor() = default;
  Tensor(DataType dtype, const TensorShape& shape) : Tensor(Allocate(dtype, shape)) {
    if (dtype != DT_STRING) return;
    for (int64_t i = 0; i < NumElements(); ++i) new (data_ + i * sizeof(tstring)) tstring;
    storage_->owns_strings = true;
  }
  // Takes over the handle.
  explicit Tensor(TF_Tensor* handle) : Tensor() { Adopt(handle); }
  Tensor(const Tensor& other) { *this = other; }
  __attribute__((noinline)) Tensor& operator=(const Tensor& other) {
    if (other.storage_) ++other.storage_->owners;
    Release();
    storage_ = other.storage_;
    dtype_ = other.dtype_;
    data_ = other.data_;
    is_view_ = other.is_view_;
    shape_ = other.shape_;
    return *this;
  }
  ~Tensor() { Release(); }

  DataType dtype() const { return dtype_; }
  const TensorShape& shape() const { return shape_; }
  int dims() const { return shape_.dims(); }
  int64_t dim_size(int axis) const { return shape_.dim_size(axis); }
  int64_t NumElements() const { return shape_.num_elements(); }
  size_t TotalBytes() const { return NumElements() * ElementSize(dtype_); }
  bool IsInitialized() const { return storage_ != nullptr; }
  bool IsSameSize(const Tensor& other) const { return shape_ == other.shape_; }
  bool SharesBufferWith(const Tensor& other) const { return storage_ == other.storage_; }
  void* data() const { return data_; }
  StringPiece tensor_data() const { return {data_, TotalBytes()}; }
  std::string DebugString() const {
    return strings::StrCat("Tensor<type: ", DataTypeString(dtype_),
                           " shape: ", shape_.DebugString(), ">");
  }

  // Shares the other's elements under a new shape, if their number is the same.
  bool CopyFrom(const Tensor& other, TensorShape shape) {
    if (shape.num_elements() != other.NumElements()) return false;
    *this = other;
    is_view_ |= shape != shape_;
    shape_ = shape;
    return true;
  }
  // These share rows of the first axis.
  Tensor Slice(int64_t begin, int64_t end) const {
    tailrace_op::CheckedIndex("row", end, dim_size(0) + 1);
    tailrace_op::CheckedIndex("row", begin, end + 1);
    Tensor rows = *this;
    if (begin > 0) rows.data_ += TotalBytes() / dim_size(0) * begin;
    rows.shape_.set_dim(0, end - begin);
    rows.is_view_ = true;
    return rows;
  }
  Tensor SubSlice(int64_t index) const {
    Tensor row = Slice(index, index + 1);
    row.shape_.RemoveDim(0);
    return row;
  }

  // `U` is T, or const T in the const forms.
#define TR_DEFINE_VIEWS(U, qualifier)                                                            \
  template <class T, size_t kRank>                                                               \
  tailrace_op::View<U, kRank> tensor() qualifier {                                               \
    if (dims() != kRank) FailShape("as a tensor of rank ", kRank);                               \
    return ViewAs<U, kRank>(shape_.begin());                                                     \
  }                                                                                              \
  template <class T, size_t kRank>                                                               \
  tailrace_op::View<U, kRank> shaped(const std::vector<int64_t>& sizes) qualifier {              \
    const int64_t count = TensorShape(sizes).num_elements();                                     \
    if (sizes.size() != kRank) FailShape("through a list of sizes whose length is not ", kRank); \
    if (count != NumElements()) FailShape("as a tensor whose size is ", count);                  \
    return ViewAs<U, kRank>(sizes.data());                                                       \
  }                                                                                              \
  template <class T>                                                                             \
  tailrace_op::View<U, 0> scalar() qualifier {                                                   \
    if (NumElements() != 1) FailShape("as a tensor whose size is ", 1);                          \
    return ViewAs<U, 0>(nullptr);                                                                \
  }                                                                                              \
  template <class T>                                                                             \
  tailrace_op::View<U, 1> flat() qualifier {                                                     \
    const int64_t count = NumElements();                                                         \
    return ViewAs<U, 1>(&count);                                                                 \
  }                                                                                              \
  template <class T>                                                                             \
  tailrace_op::View<U, 1> unaligned_flat() qualifier {                                           \
    return flat<T>();                                                                            \
  }                                                                                              \
  template <class T>                                                                             \
  tailrace_op::View<U, 1> vec() qualifier {                                                      \
    return tensor<T, 1>();                                                                       \
  }                                                                                              \
  template <class T>                                                                             \
  tailrace_op::View<U, 2> matrix() qualifier {                                                   \
    return tensor<T, 2>();                                                                       \
  }                                                                                              \
  template <class T, size_t kRank = 2>                                                           \
  tailrace_op::View<U, kRank> flat_inner_dims() qualifier {                                      \
    return ViewAs<U, kRank>(Folded(kRank, true).begin());                                        \
  }                                                                                              \
  template <class T, size_t kRank = 2>                                                           \
  tailrace_op::View<U, kRank> flat_outer_dims() qualifier {                                      \
    return ViewAs<U, kRank>(Folded(kRank, false).begin());                                       \
  }
  TR_DEFINE_VIEWS(T, )
  TR_DEFINE_VIEWS(const T, const)
#undef TR_DEFINE_VIEWS

 private:
  friend class OpKernelContext;

  struct Storage {
    TF_Tensor* handle;
    std::atomic<int> owners{1};
    // The host frees the strings only of tensors that it made for a kernel.
    bool owns_strings = false;
  };

  static size_t ElementSize(DataType dtype) {
    return dtype == DT_STRING ? sizeof(tstring) : TF_DataTypeSize(static_cast<TF_DataType>(dtype));
  }

  // TensorFlow aborts on a bad shape, so it must not see one.
  static bool IsPossible(DataType dtype, const TensorShape& shape) {
    const int64_t count = shape.num_elements();
    return count >= 0 && count < INT64_MAX / 32 && (dtype == DT_STRING || DataTypeSize(dtype) > 0);
  }
  TR_OP_COLD static Status CannotMake(DataType dtype, const TensorShape& shape) {
    return errors::InvalidArgument("cannot make a tensor of ", DataTypeString(dtype),
                                   " with shape ", shape.DebugString());
  }
  static TF_Tensor* Allocate(DataType dtype, const TensorShape& shape) {
    if (!IsPossible(dtype, shape)) tailrace_op::Throw(CannotMake(dtype, shape));
    TF_Tensor* handle = TF_AllocateTensor(static_cast<TF_DataType>(dtype), shape.begin(),
                                          shape.dims(), shape.num_elements() * ElementSize(dtype));
    if (!handle) throw std::bad_alloc();
    return handle;
  }

  __attribute__((noinline)) void Adopt(TF_Tensor* handle) {
    auto* storage = new Storage{handle};
    Release();
    storage_ = storage;
    dtype_ = static_cast<DataType>(TF_TensorType(handle));
    data_ = static_cast<char*>(TF_TensorData(handle));
    is_view_ = false;
    shape_.RemoveLastDims(shape_.dims());
    for (int i = 0, rank = TF_NumDims(handle); i < rank; ++i) shape_.AddDim(TF_Dim(handle, i));
  }

  __attribute__((noinline)) void Release() {
    if (!storage_ || --storage_->owners > 0) return;
    if (storage_->owns_strings) {
      auto* strings = static_cast<tstring*>(TF_TensorData(storage_->handle));
      for (int64_t i = TF_TensorElementCount(storage_->handle); i-- > 0;) strings[i].clear();
    }
    TF_DeleteTensor(storage_->handle);
    delete storage_;
  }

  // The shape at another rank: leading or trailing axes are merged, or added with size 1.
  TensorShape Folded(int rank, bool at_front) const {
    TensorShape shape = shape_;
    while (shape.dims() < rank) shape.InsertDim(at_front ? 0 : shape.dims(), 1);
    for (const int axis = at_front ? 0 : rank - 1; shape.dims() > rank; shape.RemoveDim(axis + 1)) {
      shape.set_dim(axis, shape.dim_size(axis) * shape.dim_size(axis + 1));
    }
    return shape;
  }

  template <class U, int kRank>
  tailrace_op::View<U, kRank> ViewAs(const int64_t* sizes) const {
    constexpr DataType kWanted = DataTypeToEnum<std::remove_const_t<U>>::value;
    if (dtype_ != kWanted) FailType(kWanted);
    Eigen::DSizes<Eigen::Index, kRank> dims;
    for (int i = 0; i < kRank; ++i) dims[i] = sizes[i];
    return {reinterpret_cast<U*>(data_), dims};
  }

  [[noreturn]] TR_OP_COLD void FailType(DataType wanted) const {
    tailrace_op::Throw(errors::InvalidArgument(
        "the kernel reads a tensor of ", DataTypeString(dtype_), " as ", DataTypeString(wanted)));
  }
  [[noreturn]] TR_OP_COLD void FailShape(const char* how, int64_t number) const {
    tailrace_op::Throw(errors::InvalidArgument("the kernel reads a tensor of shape ",
                                               shape_.DebugString(), " ", how, number));
  }

  Storage* storage_ = nullptr;
  DataType dtype_ = DT_FLOAT;
  // Whether it differs from the handle's tensor.
  bool is_view_ = false;
  char* data_ = nullptr;
  TensorShape shape_{0};
};

}  // namespace tensorflow
