// tailrace inspect
#include <set>

#include "analysis/text/json.h"
#include "cli/call.h"
#include "cli/report/terminal.h"
#include "cli/survey.h"

namespace tailrace::cli {
namespace {

using OpList = std::vector<std::string> OpUse::*;

// Loading counts, as no signature can run without it.
std::vector<std::string> InWholeModel(const Survey& survey, OpList list) {
  std::set<std::string> names;
  for (const OpUse* use : {&survey.all_signatures, &survey.loading}) {
    names.insert((use->*list).begin(), (use->*list).end());
  }
  return {names.begin(), names.end()};
}

std::string ShapeJson(const Shape& shape) {
  std::vector<std::string> dims;
  for (int64_t dim : shape.dims()) dims.push_back(dim < 0 ? "null" : Format("{}", dim));
  return shape.has_rank() ? JsonArray(dims) : "null";
}

std::string SpecsJson(std::span<const TensorSpec> specs) {
  JsonFields fields;
  for (const TensorSpec& spec : specs) {
    fields.emplace_back(spec.key, JsonObject({{"tensor", JsonString(spec.tensor_name)},
                                              {"dtype", JsonString(ToString(spec.dtype))},
                                              {"shape", ShapeJson(spec.shape)}}));
  }
  return JsonObject(fields);
}

JsonFields WithOpUse(JsonFields fields, const OpUse& use) {
  JsonFields counts;
  for (const auto& [op, count] : use.counts) counts.emplace_back(op, Format("{}", count));
  fields.emplace_back("ops", JsonObject(counts));
  fields.emplace_back("unsupported_ops", JsonStrings(use.unsupported));
  fields.emplace_back("ops_reading_files", JsonStrings(use.reading_files));
  fields.emplace_back("ops_writing_files", JsonStrings(use.writing_files));
  return fields;
}

void PrintJson(const Model& model, const Survey& survey) {
  JsonFields signatures;
  for (size_t i = 0; i < model.signatures().size(); ++i) {
    const Signature& signature = model.signatures()[i];
    const JsonFields tensors = {{"inputs", SpecsJson(signature.inputs)},
                                {"outputs", SpecsJson(signature.outputs)}};
    signatures.emplace_back(signature.key, JsonObject(WithOpUse(tensors, survey.signatures[i])));
  }
  const JsonFields fields = {
      {"model", JsonString(model.path())},
      {"kind", JsonString(model.is_saved_model() ? "saved_model" : "frozen_graph")},
      {"tags", JsonStrings(model.tags())},
      {"tensorflow_version", JsonString(model.tensorflow_version())},
      {"graph_bytes", Format("{}", survey.graph_bytes)},
      {"nodes", Format("{}", model.graph().size())},
      {"functions", Format("{}", survey.function_count)},
      {"checkpoint_tensors", Format("{}", survey.checkpoint_tensors)},
      {"checkpoint_bytes", Format("{}", survey.checkpoint_bytes)},
      {"signatures", JsonObject(signatures)},
      {"loading", JsonObject(WithOpUse({}, survey.loading))}};
  const OpUse whole{survey.all_signatures.counts, InWholeModel(survey, &OpUse::unsupported),
                    InWholeModel(survey, &OpUse::reading_files),
                    InWholeModel(survey, &OpUse::writing_files)};
  PrintLine("{}", JsonObject(WithOpUse(fields, whole)));
}

void PrintOverview(const Model& model, const Survey& survey) {
  Table table = {{model.is_saved_model() ? "SavedModel" : "Frozen graph", model.path()}};
  if (model.is_saved_model()) table.push_back({"Tags", Join(model.tags(), ",")});
  if (!model.tensorflow_version().empty()) {
    table.push_back({"Written by", "TensorFlow " + model.tensorflow_version()});
  }
  table.push_back({"Graph", Format("{}, {}, {}", FormatSize(survey.graph_bytes),
                                   FormatCount(model.graph().size(), "node"),
                                   FormatCount(survey.function_count, "function"))});
  if (survey.checkpoint_tensors > 0) {
    table.push_back({"Checkpoint", Format("{}, {}", FormatSize(survey.checkpoint_bytes),
                                          FormatCount(survey.checkpoint_tensors, "tensor"))});
  }
  PrintTable(table);
}

void PrintSignature(const Signature& signature, bool is_guessed) {
  PrintLine("\nSignature {}{}", EscapeForTerminal(signature.key),
            is_guessed ? " (guessed: the placeholders, and the values that nothing uses)" : "");
  Table table;
  const auto add = [&](const char* role, const TensorSpec& spec, const char* remark) {
    table.push_back({role, spec.key, Format("{}{}", spec.dtype, spec.shape),
                     spec.tensor_name + (spec.endpoint.node ? remark : " (not in the graph)")});
  };
  for (const TensorSpec& spec : signature.inputs) {
    add("  input", spec, spec.is_optional() ? " (optional)" : "");
  }
  for (const TensorSpec& spec : signature.outputs) add("  output", spec, "");
  PrintTable(table);
}

// Lists ops of one kind, and what reaches each.
void PrintFindings(std::string_view title, const Model& model, const Survey& survey, OpList list) {
  std::map<std::string, std::vector<std::string>> reached_by;
  for (const std::string& op : survey.loading.*list) reached_by[op].push_back("loading");
  for (size_t i = 0; i < survey.signatures.size(); ++i) {
    for (const std::string& op : survey.signatures[i].*list) {
      reached_by[op].push_back(Quote(model.signatures()[i].key));
    }
  }
  if (reached_by.empty()) return;
  Table table;
  for (const auto& [op, users] : reached_by)
    table.push_back({"  " + op, "reached by " + Join(users)});
  PrintLine("\n{}", title);
  PrintTable(table);
}

void PrintText(const Model& model, const Survey& survey) {
  PrintOverview(model, survey);
  for (const Signature& signature : model.signatures()) {
    PrintSignature(signature, !model.is_saved_model());
  }
  if (model.signatures().empty()) {
    PrintLine("\nThere are no signatures: run it with --fetch and tensor names.");
  }
  std::vector<std::string> ops;
  for (const auto& [op, count] : survey.all_signatures.counts)
    ops.push_back(Format("{} {}", op, count));
  if (!ops.empty()) {
    PrintLine("\nOps that the signatures reach");
    PrintWrappedList(ops);
  }
  PrintFindings("Ops that read files", model, survey, &OpUse::reading_files);
  PrintFindings("Ops that write files", model, survey, &OpUse::writing_files);
  PrintFindings("Unsupported ops", model, survey, &OpUse::unsupported);
  if (!ops.empty() && InWholeModel(survey, &OpUse::unsupported).empty()) {
    PrintLine("\nTailrace has every op that they need.");
  }
}

}  // namespace

void Inspect(const ModelFlags& model_flags) {
  LoadOptions options = LoadOptionsOf(model_flags);
  options.initialise = false;
  const Ref<Model> model = Model::Load(model_flags.path, options);
  (model_flags.json ? PrintJson : PrintText)(*model, SurveyModel(*model));
}

}  // namespace tailrace::cli
