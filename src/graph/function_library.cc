#include "graph/function_library.h"

#include <algorithm>

#include "graph/op_def_proto.h"
#include "graph/source_lines.h"
#include "kernels/registry.h"
#include "wire/reader.h"

namespace tailrace {

Function::Function(SharedBytes proto)
    : proto_(std::move(proto)),
      signature_proto_(wire::FindBytes(proto_.view(), 1)),
      name_(wire::FindBytes(signature_proto_, 1)) {
  TR_REQUIRE(!name_.empty(), "a function has no name");
}

const OpSchema& Function::signature() const {
  const Lock lock(mutex_);
  if (!signature_)
    signature_ = std::make_unique<OpSchema>(DecodeOpDef(proto_.Part(signature_proto_)));
  return *signature_;
}

bool FunctionLibrary::Add(std::shared_ptr<const Function> function) {
  TR_REQUIRE(!FindOp(function->name()), "the function {} has the name of an op",
             Quote(function->name()));
  const Lock lock(mutex_);
  const auto [entry, is_new] = functions_.try_emplace(function->name(), function);
  TR_REQUIRE(is_new || entry->second->proto().view() == function->proto().view(),
             "a different function named {} exists already", Quote(function->name()));
  return is_new;
}

bool FunctionLibrary::Remove(std::string_view name) {
  const Lock lock(mutex_);
  return functions_.erase(std::string(name)) > 0;
}

std::shared_ptr<const Function> FunctionLibrary::Find(std::string_view name) const {
  const Lock lock(mutex_);
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second;
}

std::shared_ptr<const Function> FunctionLibrary::Get(std::string_view name) const {
  std::shared_ptr<const Function> function = Find(name);
  TR_CHECK(function, kNotFound, "the function {} is not defined", Quote(name));
  return function;
}

std::vector<std::shared_ptr<const Function>> FunctionLibrary::All() const {
  const Lock lock(mutex_);
  std::vector<std::shared_ptr<const Function>> all;
  for (const auto& [name, function] : functions_) all.push_back(function);
  std::sort(all.begin(), all.end(),
            [](const auto& a, const auto& b) { return a->name() < b->name(); });
  return all;
}

void FunctionLibrary::SetSourceLinesFile(std::string path) {
  const Lock lock(mutex_);
  source_lines_file_ = std::move(path);
  source_lines_ = nullptr;
}

std::shared_ptr<const SourceLines> FunctionLibrary::source_lines() const {
  const Lock lock(mutex_);
  if (!source_lines_) source_lines_ = std::make_shared<SourceLines>(source_lines_file_);
  return source_lines_;
}

}  // namespace tailrace
