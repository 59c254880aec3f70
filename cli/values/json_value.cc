#include "cli/values/json_value.h"

#include <nlohmann/json.hpp>

#include "cli/values/base64.h"
#include "cli/values/number.h"

namespace tailrace::cli {
namespace {

using Json = nlohmann::json;

// Collects the values as text, as the parser meets them.
class Collector final : public Json::json_sax_t {
 public:
  explicit Collector(DType dtype) : dtype_(dtype) {}

  Tensor ToTensor() const {
    Tensor tensor(dtype_, Shape(dims_));
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (dtype_ == DType::kString) {
        tensor.data<TString>()[i] = values_[i];
      } else {
        StoreText(values_[i], tensor, i);
      }
    }
    return tensor;
  }

  bool null() override { return Add(false, "null", "null"); }
  bool boolean(bool value) override {
    return Add(dtype_ == DType::kBool, "the bool", value ? "true" : "false");
  }
  bool number_integer(int64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_float(double, const std::string& text) override { return AddNumber(text); }
  bool string(std::string& text) override {
    if (in_object_) return Add(true, "", DecodeBase64(text));
    const bool is_special = text == "NaN" || text == "Infinity" || text == "-Infinity";
    return Add(dtype_ == DType::kString || is_special, "the string", text);
  }
  bool binary(Json::binary_t&) override { return false; }

  bool start_object(size_t) override {
    RequireNoObject(dtype_ == DType::kString && !in_object_);
    in_object_ = true;
    values_before_object_ = values_.size();
    return true;
  }
  bool key(std::string& name) override {
    RequireNoObject(name == "b64");
    return true;
  }
  bool end_object() override {
    RequireNoObject(values_.size() == values_before_object_ + 1);
    in_object_ = false;
    return true;
  }

  bool start_array(size_t) override {
    RequireNoObject(!in_object_);
    TR_REQUIRE(lengths_.size() < kMaxRank, "its lists nest more than {} deep", kMaxRank);
    if (lengths_.size() == dims_.size()) {
      RequireEvenDepth(values_.empty() && (dims_.empty() || dims_.back() == kUnknownDim));
      dims_.push_back(kUnknownDim);
    }
    if (!lengths_.empty()) ++lengths_.back();
    lengths_.push_back(0);
    return true;
  }
  bool end_array() override {
    int64_t& dim = dims_[lengths_.size() - 1];
    TR_REQUIRE(dim == kUnknownDim || dim == lengths_.back(),
               "its lists differ in length: one has {} items and a later one has {}", dim,
               lengths_.back());
    dim = lengths_.back();
    lengths_.pop_back();
    return true;
  }

  bool parse_error(size_t, const std::string& token, const Json::exception& error) override {
    // The text starts with the exception's name in brackets.
    const std::string_view reason = error.what();
    const bool is_special = token.ends_with('N') || token.ends_with('I');
    Fail(Code::kInvalidArgument, "it is not valid JSON: {}{}",
         EscapeForTerminal(reason.substr(reason.find("] ") + 2, 300)),
         is_special ? R"(; write "NaN" and "Infinity" in quotes)" : "");
  }

 private:
  static void RequireNoObject(bool is_allowed) {
    TR_REQUIRE(is_allowed,
               "it holds a JSON object: give one input's values alone, as nested lists");
  }

  static void RequireEvenDepth(bool is_even) {
    TR_REQUIRE(is_even, "it mixes lists and single values at one depth");
  }

  bool AddNumber(std::string text) {
    return Add(dtype_ != DType::kString, "the number", std::move(text));
  }

  bool Add(bool suits_dtype, std::string_view kind, std::string text) {
    TR_REQUIRE(suits_dtype, "it holds {}, but the model takes {}",
               kind == text ? text : Format("{} {}", kind, Quote(text)), dtype_);
    RequireEvenDepth(lengths_.size() == dims_.size());
    if (!lengths_.empty()) ++lengths_.back();
    values_.push_back(std::move(text));
    return true;
  }

  const DType dtype_;
  std::vector<std::string> values_;
  // Each is unknown until a list at its depth has ended.
  Dims dims_;
  // Of the lists that are open.
  Dims lengths_;
  bool in_object_ = false;
  size_t values_before_object_ = 0;
};

}  // namespace

Tensor ParseJsonTensor(std::string_view json, DType dtype) {
  Collector collector(dtype);
  Json::sax_parse(json.begin(), json.end(), &collector);
  return collector.ToTensor();
}

}  // namespace tailrace::cli
