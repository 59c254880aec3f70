// Functions, kept in their stored form until a run reaches them.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "base/shared_bytes.h"
#include "base/string_map.h"
#include "op/schema.h"

namespace tailrace {

class SourceLines;

// An immutable FunctionDef.
class Function {
 public:
  // Reads only the name.
  explicit Function(SharedBytes proto);

  const std::string& name() const { return name_; }
  const SharedBytes& proto() const { return proto_; }
  const OpSchema& signature() const;

 private:
  SharedBytes proto_;
  std::string_view signature_proto_;
  std::string name_;
  mutable Mutex mutex_;
  mutable std::unique_ptr<OpSchema> signature_;
};

// Safe to use from many threads.
class FunctionLibrary {
 public:
  // Returns false if the same function is there already. Fails if its name means something else.
  bool Add(std::shared_ptr<const Function> function);
  // Returns whether it was there.
  bool Remove(std::string_view name);

  std::shared_ptr<const Function> Find(std::string_view name) const;
  // Fails with NOT_FOUND.
  std::shared_ptr<const Function> Get(std::string_view name) const;
  // Sorted by name.
  std::vector<std::shared_ptr<const Function>> All() const;

  // Those of the functions and of the graph that owns them. The file is read when first needed.
  void SetSourceLinesFile(std::string path);
  std::shared_ptr<const SourceLines> source_lines() const;

 private:
  mutable Mutex mutex_;
  StringMap<std::shared_ptr<const Function>> functions_;
  std::string source_lines_file_;
  mutable std::shared_ptr<const SourceLines> source_lines_;
};

}  // namespace tailrace
