#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "base/function_ref.h"
#include "base/mutex.h"
#include "tensor/dtype.h"

namespace tailrace {

// The named state of a session or an eager context: variables, tables, random generators.
// A resource tensor points straight at its object, so only ops that make handles look here.
class ResourceTable {
 public:
  // The shared_name with which TensorFlow asks for a new, unshared resource on every call.
  static constexpr std::string_view kAnonymousName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

  // `make` returns a Ref<T>. Objects of different kinds may have the same name.
  template <class T, class MakeObject>
  Ref<T> FindOrCreate(std::string_view container, std::string_view name, const MakeObject& make) {
    const auto erased = [&]() -> ObjectRef { return make(); };
    return Ref<T>::Adopt(
        static_cast<T*>(FindOrCreate(T::kKind, container, name, erased).release()));
  }

  // Forgets the object's name. Handles keep it alive.
  void Remove(const Object& object);
  void Clear();

 private:
  using Key = std::tuple<std::string, std::string, std::string>;

  ObjectRef FindOrCreate(std::string_view kind, std::string_view container, std::string_view name,
                         FunctionRef<ObjectRef()> make);

  Mutex mutex_;
  std::map<Key, ObjectRef, std::less<>> objects_;
};

}  // namespace tailrace
