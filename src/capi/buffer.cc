#include "capi/buffer.h"

#include <cstdlib>
#include <memory>
#include <new>

#include "capi/guard.h"
#include "capi/ownership.h"

namespace tailrace::capi {

std::string_view BufferBytes(const TF_Buffer* buffer, const char* what) {
  const TF_Buffer& checked = Deref(buffer, what);
  return Bytes(checked.data, checked.length, what);
}

void FillBuffer(TF_Buffer* buffer, std::string_view bytes) {
  TR_REQUIRE(!Deref(buffer, "the buffer to fill").data, "the buffer to fill is not empty");
  // Never null, as some callers take that for a failure.
  auto* copy = static_cast<char*>(std::malloc(bytes.size() + 1));
  TR_CHECK(copy, kResourceExhausted, "out of memory for a buffer of {} bytes", bytes.size());
  copy[bytes.copy(copy, bytes.size())] = '\0';
  *buffer = {copy, bytes.size(), [](void* data, size_t) { std::free(data); }};
}

TF_Buffer* NewBuffer(std::string_view bytes, const char* call) {
  auto buffer = std::make_unique<TF_Buffer>();
  FillBuffer(buffer.get(), bytes);
  return HandOut({"TF_Buffer"}, buffer.release(), call);
}

}  // namespace tailrace::capi

using namespace tailrace::capi;

TF_Buffer* TF_NewBuffer() {
  return HandOut({"TF_Buffer"}, new (std::nothrow) TF_Buffer(), __func__);
}

TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length) {
  return Guard(nullptr, [&] {
    return NewBuffer(Bytes(bytes, length, "the bytes"), "TF_NewBufferFromString");
  });
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer && !WasDeleted(buffer) && buffer->data_deallocator) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  TakeBack({"TF_Buffer"}, buffer, __func__);
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return buffer ? *buffer : TF_Buffer(); }
