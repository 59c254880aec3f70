#include "tensor/buffer.h"

#include <cstring>
#include <memory>

#include "base/error.h"
#include "tensor/owned_buffer.h"

namespace tailrace {
namespace {

// Far beyond any machine's memory, and small enough that byte offsets cannot overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 46;

// For elements that have destructors. All zeros is an empty one.
template <class T>
class BufferOf final : public OwnedBuffer {
 public:
  explicit BufferOf(size_t bytes) : OwnedBuffer(bytes) { std::memset(data(), 0, bytes); }

 private:
  void Destroy() const override {
    std::destroy_n(static_cast<T*>(data()), bytes_ / sizeof(T));
    OwnedBuffer::Destroy();
  }
};

class BytesBuffer final : public Buffer {
 public:
  explicit BytesBuffer(SharedBytes bytes)
      : Buffer(Kind::kImmutable, bytes.view().data()), bytes_(std::move(bytes)) {}

 private:
  SharedBytes bytes_;
};

}  // namespace

void OwnedBuffer::Destroy() const {
  FreeLists::Free(const_cast<OwnedBuffer*>(this), kAlignment + bytes_);
}

Ref<Buffer> Buffer::Allocate(DType dtype, int64_t count) {
  const auto element_size = static_cast<int64_t>(SizeOf(dtype));
  TR_REQUIRE(element_size > 0, "a tensor cannot have the dtype {}", dtype);
  TR_CHECK(count <= kMaxBytes && count * element_size <= kMaxBytes, kResourceExhausted,
           "out of memory: could not allocate {} elements of {}, as a tensor's limit is {} bytes",
           count, dtype, kMaxBytes);
  const size_t bytes = count * element_size;
  if (IsPlain(dtype)) return OwnedBuffer::Make(bytes);
  return dtype == DType::kString ? OwnedBuffer::Make<BufferOf<TString>>(bytes)
                                 : OwnedBuffer::Make<BufferOf<ObjectRef>>(bytes);
}

Ref<Buffer> Buffer::Over(SharedBytes bytes) { return MakeRef<BytesBuffer>(std::move(bytes)); }

}  // namespace tailrace
