// What the JNI functions share. Java checks every handle and keeps it alive during the call, and
// passes text as UTF-8 bytes.
#pragma once

#include <jni.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/small_vector.h"
#include "tensorflow/c/c_api.h"

// Defines a static method of org.tensorflow.Native or dev.tailrace.Native.
#define TR_JNI(package, Result, name, ...)                            \
  extern "C" JNIEXPORT Result JNICALL Java_##package##_Native_##name( \
      [[maybe_unused]] JNIEnv* env, jclass __VA_OPT__(, ) __VA_ARGS__)
#define TR_TENSORFLOW_JNI(Result, ...) TR_JNI(org_tensorflow, Result, __VA_ARGS__)
#define TR_TAILRACE_JNI(Result, ...) TR_JNI(dev_tailrace, Result, __VA_ARGS__)

namespace tailrace::jni {

// Unwinds to Guard when a Java exception is pending.
struct PendingException {};

// Makes the Java exception for this code pending.
void SetException(JNIEnv* env, TF_Code code, std::string_view message) noexcept;
[[noreturn]] void Fail(JNIEnv* env, TF_Code code, std::string_view message);

template <class Body>
auto Guard(JNIEnv* env, const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const PendingException&) {
    // Java raises it on return.
  } catch (const std::exception& error) {
    SetException(env, TF_RESOURCE_EXHAUSTED, error.what());
  }
  if constexpr (!std::is_void_v<decltype(body())>) return {};
}

// The calling thread's TF_Status.
class Status {
 public:
  explicit Status(JNIEnv* env);

  operator TF_Status*() const { return status_; }  // NOLINT(google-explicit-constructor)
  void Check() const {
    if (TF_GetCode(status_) != TF_OK) Fail(env_, TF_GetCode(status_), TF_Message(status_));
  }
  template <class T>
  T Check(T result) const {
    Check();
    return result;
  }

 private:
  JNIEnv* env_;
  TF_Status* status_;
};

template <auto kDelete>
struct Deleter {
  void operator()(auto* object) const { kDelete(object); }
};
template <class T, auto kDelete>
using Owned = std::unique_ptr<T, Deleter<kDelete>>;
using OwnedBuffer = Owned<TF_Buffer, TF_DeleteBuffer>;

template <class T>
T* Pointer(jlong handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}
inline jlong Handle(const void* pointer) { return reinterpret_cast<jlong>(pointer); }
inline TF_Output OutputOf(jlong operation, jlong index) {
  return {Pointer<TF_Operation>(operation), static_cast<int>(index)};
}

// JNI gives null when it has thrown.
template <class T>
T Made(T object) {
  if (!object) throw PendingException();
  return object;
}

using Longs = SmallVector<jlong, 16>;

// A null array reads as an empty one.
std::string ReadBytes(JNIEnv* env, jbyteArray array);
std::vector<std::string> ReadByteArrays(JNIEnv* env, jobjectArray arrays);
Longs ReadLongs(JNIEnv* env, jlongArray array);
std::vector<const char*> CStrings(const std::vector<std::string>& strings);

jbyteArray NewBytes(JNIEnv* env, std::string_view bytes);
jbyteArray NewBytes(JNIEnv* env, const TF_Buffer& buffer);
jlongArray NewLongs(JNIEnv* env, const Longs& values);

}  // namespace tailrace::jni
