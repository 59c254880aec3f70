// Tensors. Java has checked every size and offset.
#include <cstring>

#include "support.h"

using namespace tailrace::jni;

namespace {

char* Data(jlong tensor) { return static_cast<char*>(TF_TensorData(Pointer<TF_Tensor>(tensor))); }

jlong Allocated(JNIEnv* env, TF_Tensor* tensor) {
  if (!tensor) Fail(env, TF_RESOURCE_EXHAUSTED, "there is no memory for the tensor");
  return Handle(tensor);
}

void DeleteStrings(void* data, size_t length, void*) {
  auto* strings = static_cast<TF_TString*>(data);
  for (size_t i = 0; i < length / sizeof(TF_TString); ++i) TF_StringDealloc(&strings[i]);
  delete[] strings;
}

}  // namespace

TR_TENSORFLOW_JNI(jlong, newTensor, jint dtype, jlongArray shape, jlong bytes) {
  return Guard(env, [&] {
    const Longs dims = ReadLongs(env, shape);
    return Allocated(env,
                     TF_AllocateTensor(TF_DataType(dtype), dims.data(), int(dims.size()), bytes));
  });
}

TR_TENSORFLOW_JNI(jlong, newScalar, jint dtype, jlong bits) {
  return Guard(env, [&] {
    const size_t size = TF_DataTypeSize(TF_DataType(dtype));
    const jlong tensor = Allocated(env, TF_AllocateTensor(TF_DataType(dtype), nullptr, 0, size));
    std::memcpy(Data(tensor), &bits, size);
    return tensor;
  });
}

TR_TENSORFLOW_JNI(jlong, newStringTensor, jlongArray shape, jobjectArray elements) {
  return Guard(env, [&] {
    const Longs dims = ReadLongs(env, shape);
    const std::vector<std::string> values = ReadByteArrays(env, elements);
    auto* strings = new TF_TString[values.size()];
    for (size_t i = 0; i < values.size(); ++i) {
      TF_StringInit(&strings[i]);
      TF_StringCopy(&strings[i], values[i].data(), values[i].size());
    }
    return Allocated(env, TF_NewTensor(TF_STRING, dims.data(), int(dims.size()), strings,
                                       values.size() * sizeof(TF_TString), DeleteStrings, nullptr));
  });
}

TR_TENSORFLOW_JNI(jlong, borrowTensor, jint dtype, jlongArray shape, jobject buffer, jint bytes) {
  return Guard(env, [&] {
    const Longs dims = ReadLongs(env, shape);
    void* data = env->GetDirectBufferAddress(buffer);
    if (reinterpret_cast<uintptr_t>(data) % TF_DataTypeSize(TF_DataType(dtype)) != 0) {
      Fail(env, TF_INVALID_ARGUMENT, "the buffer's position is not aligned to the element size");
    }
    return Allocated(env, TF_NewTensor(TF_DataType(dtype), dims.data(), int(dims.size()), data,
                                       bytes, nullptr, nullptr));
  });
}

TR_TENSORFLOW_JNI(void, deleteTensor, jlong tensor) { TF_DeleteTensor(Pointer<TF_Tensor>(tensor)); }

TR_TENSORFLOW_JNI(jlong, tensorRankAndType, jlong handle) {
  const auto* tensor = Pointer<TF_Tensor>(handle);
  return jlong{TF_NumDims(tensor)} << 32 | TF_TensorType(tensor);
}

TR_TENSORFLOW_JNI(jlong, tensorDim, jlong tensor, jint index) {
  return TF_Dim(Pointer<TF_Tensor>(tensor), index);
}

TR_TENSORFLOW_JNI(jlong, scalarBits, jlong tensor, jint bytes) {
  jlong bits = 0;
  std::memcpy(&bits, Data(tensor), bytes);
  return bits;
}

TR_TENSORFLOW_JNI(void, copyRow, jlong tensor, jlong offset, jobject row, jlong bytes,
                  jboolean into_tensor) {
  if (bytes == 0) return;
  char* data = Data(tensor) + offset;
  void* elements = env->GetPrimitiveArrayCritical(static_cast<jarray>(row), nullptr);
  if (!elements) return;
  std::memcpy(into_tensor ? data : elements, into_tensor ? elements : data, bytes);
  env->ReleasePrimitiveArrayCritical(static_cast<jarray>(row), elements,
                                     into_tensor ? JNI_ABORT : 0);
}

TR_TENSORFLOW_JNI(jobject, tensorMemory, jlong tensor, jint bytes) {
  return env->NewDirectByteBuffer(Data(tensor), bytes);
}

TR_TENSORFLOW_JNI(jbyteArray, tensorString, jlong tensor, jint index) {
  return Guard(env, [&] {
    const TF_TString* string = reinterpret_cast<TF_TString*>(Data(tensor)) + index;
    return NewBytes(env,
                    std::string_view(TF_StringGetDataPointer(string), TF_StringGetSize(string)));
  });
}
