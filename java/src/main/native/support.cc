#include "support.h"

#include <limits>

namespace tailrace::jni {

void SetException(JNIEnv* env, TF_Code code, std::string_view message) noexcept {
  // Java decodes the message, because ThrowNew takes only valid modified UTF-8.
  jclass errors = env->FindClass("org/tensorflow/Errors");
  if (!errors) return;
  jmethodID raise = env->GetStaticMethodID(errors, "raise", "(I[B)V");
  if (!raise) return;
  try {
    env->CallStaticVoidMethod(errors, raise, static_cast<jint>(code), NewBytes(env, message));
    env->ExceptionCheck();
  } catch (const PendingException&) {
    // The OutOfMemoryError stands in for it.
  }
}

void Fail(JNIEnv* env, TF_Code code, std::string_view message) {
  SetException(env, code, message);
  throw PendingException();
}

Status::Status(JNIEnv* env) : env_(env) {
  thread_local const Owned<TF_Status, TF_DeleteStatus> status(TF_NewStatus());
  status_ = status.get();
}

std::string ReadBytes(JNIEnv* env, jbyteArray array) {
  if (!array) return {};
  const jsize size = env->GetArrayLength(array);
  std::string bytes(size, '\0');
  env->GetByteArrayRegion(array, 0, size, reinterpret_cast<jbyte*>(bytes.data()));
  return bytes;
}

std::vector<std::string> ReadByteArrays(JNIEnv* env, jobjectArray arrays) {
  std::vector<std::string> all(arrays ? env->GetArrayLength(arrays) : 0);
  for (jsize i = 0; i < all.size(); ++i) {
    jobject array = env->GetObjectArrayElement(arrays, i);
    all[i] = ReadBytes(env, static_cast<jbyteArray>(array));
    env->DeleteLocalRef(array);
  }
  return all;
}

Longs ReadLongs(JNIEnv* env, jlongArray array) {
  Longs values;
  if (!array) return values;
  const jsize size = env->GetArrayLength(array);
  values.resize(size);
  env->GetLongArrayRegion(array, 0, size, values.data());
  return values;
}

std::vector<const char*> CStrings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  return pointers;
}

jbyteArray NewBytes(JNIEnv* env, std::string_view bytes) {
  if (bytes.size() > std::numeric_limits<jsize>::max()) {
    Fail(env, TF_OUT_OF_RANGE, std::to_string(bytes.size()) + " bytes do not fit in a Java array");
  }
  const auto size = static_cast<jsize>(bytes.size());
  jbyteArray array = Made(env->NewByteArray(size));
  env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

jbyteArray NewBytes(JNIEnv* env, const TF_Buffer& buffer) {
  return NewBytes(env, std::string_view(static_cast<const char*>(buffer.data), buffer.length));
}

jlongArray NewLongs(JNIEnv* env, const Longs& values) {
  const auto size = static_cast<jsize>(values.size());
  jlongArray array = Made(env->NewLongArray(size));
  env->SetLongArrayRegion(array, 0, size, values.data());
  return array;
}

}  // namespace tailrace::jni
