// What FlatMemory.java cannot do in Java.
#include <jni.h>
#include <malloc.h>

JNIEXPORT jlong JNICALL Java_FlatMemory_bytesInUse(JNIEnv* env, jclass type) {
  const struct mallinfo2 info = mallinfo2();
  return (jlong)(info.uordblks + info.hblkhd);
}

JNIEXPORT jlong JNICALL Java_FlatMemory_leakOneByte(JNIEnv* env, jclass type) {
  return (jlong)malloc(1);
}
