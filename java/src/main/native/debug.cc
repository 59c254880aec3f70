// Numerics checks and dumps, with the Java stack of the calling thread, and the handle count.
#include "tailrace/debug.h"

#include "support.h"
#include "tailrace/leaks.h"

using namespace tailrace::jni;

namespace {

// Null for a thread that Java does not know.
JNIEnv* EnvOf(JavaVM* vm) {
  void* env = nullptr;
  return vm->GetEnv(&env, JNI_VERSION_1_8) == JNI_OK ? static_cast<JNIEnv*>(env) : nullptr;
}

void ProvideStack(TR_Stack* stack, void* vm) {
  JNIEnv* env = EnvOf(static_cast<JavaVM*>(vm));
  if (!env) return;
  if (env->PushLocalFrame(4) == JNI_OK) {
    jclass frames = env->FindClass("org/tensorflow/StackFrames");
    jmethodID report = frames ? env->GetStaticMethodID(frames, "report", "(J)V") : nullptr;
    if (report) env->CallStaticVoidMethod(frames, report, Handle(stack));
    env->PopLocalFrame(nullptr);
  }
  // A stack that cannot be read must not fail the op.
  env->ExceptionClear();
}

}  // namespace

// The environment can switch the tools on too, so the provider is there from the start.
extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void*) {
  TR_SetStackProvider(ProvideStack, vm);
  return JNI_VERSION_1_8;
}

TR_TENSORFLOW_JNI(void, addFrame, jlong stack, jbyteArray file, jint line, jbyteArray function) {
  Guard(env, [&] {
    TR_StackAddFrame(Pointer<TR_Stack>(stack), ReadBytes(env, file).c_str(), line,
                     ReadBytes(env, function).c_str());
  });
}

TR_TAILRACE_JNI(void, enableCheckNumerics, jint most_frames, jint longest_path) {
  Guard(env, [&] {
    const Status status(env);
    TR_EnableCheckNumerics(nullptr, false, most_frames, longest_path, status);
    status.Check();
  });
}

TR_TAILRACE_JNI(void, disableCheckNumerics) { TR_DisableCheckNumerics(); }

TR_TAILRACE_JNI(void, enableDump, jbyteArray root, jbyteArray mode, jlong circular_buffer_size) {
  Guard(env, [&] {
    const Status status(env);
    TR_EnableDumpDebugInfo(ReadBytes(env, root).c_str(), ReadBytes(env, mode).c_str(),
                           circular_buffer_size, nullptr, nullptr, 0, nullptr, 0, status);
    status.Check();
  });
}

TR_TAILRACE_JNI(void, flushDump) { TR_FlushDumpDebugInfo(true); }

TR_TAILRACE_JNI(void, disableDump) { TR_DisableDumpDebugInfo(); }

TR_TAILRACE_JNI(jlong, liveHandleCount) { return TR_LiveHandleCount(); }
