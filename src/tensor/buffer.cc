#include "tensor/buffer.h"

#include <cstring>
#include <memory>
#include <new>

#include "base/error.h"
#include "base/memory.h"

namespace tailrace {
namespace {

// Far beyond any machine's memory, and small enough that byte offsets cannot overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 46;

class OwnedBuffer final : public Buffer {
 public:
  OwnedBuffer(DType dtype, int64_t count)
      : Buffer(Kind::kOwned, reinterpret_cast<char*>(this) + kAlignment),
        dtype_(dtype),
        count_(count) {
    if (!IsPlain(dtype)) std::memset(data(), 0, count * SizeOf(dtype));
  }

 private:
  void Destroy() const override {
    if (dtype_ == DType::kString) {
      std::destroy_n(static_cast<TString*>(data()), count_);
    } else if (!IsPlain(dtype_)) {
      std::destroy_n(static_cast<ObjectRef*>(data()), count_);
    }
    const size_t bytes = kAlignment + count_ * SizeOf(dtype_);
    this->~OwnedBuffer();
    FreeBlock(const_cast<OwnedBuffer*>(this), bytes);
  }

  DType dtype_;
  int64_t count_;
};
static_assert(sizeof(OwnedBuffer) <= kAlignment);

class BytesBuffer final : public Buffer {
 public:
  explicit BytesBuffer(SharedBytes bytes)
      : Buffer(Kind::kImmutable, bytes.view().data()), bytes_(std::move(bytes)) {}

 private:
  SharedBytes bytes_;
};

}  // namespace

Ref<Buffer> Buffer::Allocate(DType dtype, int64_t count) {
  const auto element_size = static_cast<int64_t>(SizeOf(dtype));
  TR_REQUIRE(element_size > 0, "a tensor cannot have the dtype {}", dtype);
  TR_CHECK(count <= kMaxBytes && count * element_size <= kMaxBytes, kResourceExhausted,
           "out of memory: could not allocate {} elements of {}", count, dtype);
  void* block = AllocateBlock(kAlignment + count * element_size);
  return Ref<Buffer>::Adopt(new (block) OwnedBuffer(dtype, count));
}

Ref<Buffer> Buffer::Over(SharedBytes bytes) { return MakeRef<BytesBuffer>(std::move(bytes)); }

}  // namespace tailrace
