// Sessions, and loading them from SavedModels.
#include "support.h"

using namespace tailrace;
using namespace tailrace::jni;

namespace {

Owned<TF_SessionOptions, TF_DeleteSessionOptions> Options(JNIEnv* env, jbyteArray config) {
  const Status status(env);
  Owned<TF_SessionOptions, TF_DeleteSessionOptions> options(TF_NewSessionOptions());
  const std::string proto = ReadBytes(env, config);
  TF_SetConfig(options.get(), proto.data(), proto.size(), status);
  status.Check();
  return options;
}

}  // namespace

TR_TENSORFLOW_JNI(jlong, newSession, jlong graph, jbyteArray config) {
  return Guard(env, [&] {
    const Status status(env);
    return Handle(
        status.Check(TF_NewSession(Pointer<TF_Graph>(graph), Options(env, config).get(), status)));
  });
}

TR_TENSORFLOW_JNI(jbyteArray, loadSession, jlong graph, jbyteArray folder, jobjectArray tags,
                  jbyteArray config, jbyteArray run_options, jlongArray session_out) {
  return Guard(env, [&] {
    const Status status(env);
    const std::vector<std::string> names = ReadByteArrays(env, tags);
    const std::string proto = ReadBytes(env, run_options);
    const TF_Buffer options = {proto.data(), proto.size()};
    const OwnedBuffer meta_graph(TF_NewBuffer());
    const jlong session = Handle(status.Check(TF_LoadSessionFromSavedModel(
        Options(env, config).get(), &options, ReadBytes(env, folder).c_str(),
        CStrings(names).data(), int(names.size()), Pointer<TF_Graph>(graph), meta_graph.get(),
        status)));
    env->SetLongArrayRegion(session_out, 0, 1, &session);
    return NewBytes(env, *meta_graph);
  });
}

TR_TENSORFLOW_JNI(void, cancelSession, jlong session) {
  TF_CloseSession(Pointer<TF_Session>(session), nullptr);
}

TR_TENSORFLOW_JNI(void, deleteSession, jlong session) {
  TF_DeleteSession(Pointer<TF_Session>(session), nullptr);
}

TR_TENSORFLOW_JNI(jbyteArray, run, jlong session, jbyteArray run_options, jlongArray call,
                  jint num_feeds, jint num_fetches, jint num_targets, jboolean wants_metadata) {
  return Guard(env, [&]() -> jbyteArray {
    const Status status(env);
    Longs words = ReadLongs(env, call);
    SmallVector<TF_Output, 8> ends;
    jlong* next = words.data();
    for (int i = 0; i < num_feeds + num_fetches; ++i, next += 2) {
      ends.push_back(OutputOf(next[0], next[1]));
    }
    auto** targets = reinterpret_cast<TF_Operation**>(next);
    auto** values = reinterpret_cast<TF_Tensor**>(next + num_targets);
    const std::string proto = ReadBytes(env, run_options);
    const TF_Buffer options = {proto.data(), proto.size()};
    const OwnedBuffer metadata(wants_metadata ? TF_NewBuffer() : nullptr);
    TF_SessionRun(Pointer<TF_Session>(session), run_options ? &options : nullptr, ends.data(),
                  values, num_feeds, ends.data() + num_feeds, values + num_feeds, num_fetches,
                  targets, num_targets, metadata.get(), status);
    status.Check();
    env->SetLongArrayRegion(call, 0, jsize(words.size()), words.data());
    return metadata ? NewBytes(env, *metadata) : nullptr;
  });
}
