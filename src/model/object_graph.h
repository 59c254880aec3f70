// The Python objects that a TF2 SavedModel was saved from. Views point into the message.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint/bundle_reader.h"
#include "op/variable.h"

namespace tailrace {

struct SavedObject {
  // The numbers of SavedObject's fields.
  enum class Kind {
    kUnknown = 0,
    kUserObject = 4,
    kAsset = 5,
    kFunction = 6,
    kVariable = 7,
    kConcreteFunction = 8,
    kConstant = 9,
    kResource = 10,
    kCapturedTensor = 12,
  };
  struct Child {
    std::string_view name;
    int32_t id = 0;
  };

  std::string_view proto;
  Kind kind = Kind::kUnknown;
  // The message that is particular to its kind.
  std::string_view details;
  std::vector<Child> children;
  // Where the checkpoint keeps its state, by attribute name.
  std::map<std::string, std::string, std::less<>> checkpoint_keys;
};

class ObjectGraph {
 public:
  // Reads a SavedObjectGraph, and finds its objects in the checkpoint, which must outlive it.
  ObjectGraph(std::string_view proto, const BundleReader& checkpoint);

  // The root's id is 0.
  int size() const { return static_cast<int>(objects_.size()); }
  const SavedObject& object(int64_t id) const;

  // A SavedConcreteFunction, or an empty view.
  std::string_view FindFunction(std::string_view name) const;
  // The objects whose values the function takes after its own arguments.
  std::vector<int64_t> Captures(std::string_view function_name) const;

  // Gives the variable the saved value of an object, if the checkpoint has one.
  void Restore(int64_t id, Variable& variable) const;

 private:
  // Each object's id in the checkpoint's own object graph, whose nodes are `twins`.
  std::map<int32_t, int32_t> MatchObjects(const std::vector<std::string_view>& twins) const;
  void FindCheckpointKeys();

  const BundleReader& checkpoint_;
  std::vector<SavedObject> objects_;
  std::map<std::string_view, std::string_view> functions_;
};

}  // namespace tailrace
