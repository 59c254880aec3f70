// Ops for strings that hold binary data: base64, raw elements and serialized tensors.

#include <array>
#include <cstring>

#include "kernels/kernel_support.h"
#include "kernels/strings/text.h"
#include "tensor/tensor_proto.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

// The web-safe alphabet.
constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr std::array<int8_t, 256> kBase64Values = [] {
  std::array<int8_t, 256> values;
  values.fill(-1);
  for (int8_t i = 0; i < 64; ++i) values[kBase64Digits[i]] = i;
  return values;
}();

void EncodeBase64(std::string_view bytes, bool pad, TString& text) {
  const size_t size = pad ? CeilDiv(bytes.size(), 3) * 4 : CeilDiv(bytes.size() * 4, 3);
  char* at = text.Allocate(size);
  const auto encode = [&](const char* group, size_t count) {
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) bits |= static_cast<uint8_t>(group[i]) << (16 - 8 * i);
    for (size_t i = 0; i <= count; ++i) *at++ = kBase64Digits[bits >> (18 - 6 * i) & 63];
  };
  for (; bytes.size() >= 3; bytes.remove_prefix(3)) encode(bytes.data(), 3);
  if (bytes.empty()) return;
  encode(bytes.data(), bytes.size());
  if (pad) std::fill_n(at, 3 - bytes.size(), '=');
}

void DecodeBase64(std::string_view text, TString& bytes) {
  std::string_view digits = text;
  if (digits.size() % 4 == 0 && digits.ends_with('=')) {
    digits.remove_suffix(digits.ends_with("==") ? 2 : 1);
  }
  TR_REQUIRE(digits.size() % 4 != 1, "base64 cannot be {} characters long, as {} is", text.size(),
             Quote(text));
  char* at = bytes.Allocate(digits.size() * 3 / 4);
  const auto decode = [&](const char* group, size_t count) {
    int32_t bits = 0;
    for (size_t i = 0; i < count; ++i) {
      bits |= kBase64Values[static_cast<uint8_t>(group[i])] << (18 - 6 * i);
    }
    TR_REQUIRE(bits >= 0, "{} is not web-safe base64 (with - and _, not + and /): it contains {}",
               Quote(text), Quote({group, count}));
    for (size_t i = 0; i + 1 < count; ++i) *at++ = static_cast<char>(bits >> (16 - 8 * i));
  };
  for (; digits.size() >= 4; digits.remove_prefix(4)) decode(digits.data(), 4);
  decode(digits.data(), digits.size());
}

void RunEncodeBase64(RunContext& c) {
  const bool pad = c.attrs().Bool("pad");
  MapStrings<TString>(
      c, 100, [&](std::string_view bytes, TString& text) { EncodeBase64(bytes, pad, text); });
}

void RunDecodeBase64(RunContext& c) { MapStrings<TString>(c, 100, DecodeBase64); }

int64_t ElementsIn(int64_t bytes, DType dtype) {
  const int64_t size = SizeOf(dtype);
  TR_REQUIRE(bytes % size == 0, "{} bytes is not a whole number of {} elements", bytes, dtype);
  return bytes / size;
}

// Makes one row of `row_bytes` from each string, cutting it or padding it with zeros.
void DecodeRows(RunContext& c, int64_t row_bytes) {
  const DType dtype = c.output_dtype(0);
  Tensor& output = c.AllocateOutput(0, Shape(c.shape(0)).Append(ElementsIn(row_bytes, dtype)));
  char* const begin = reinterpret_cast<char*>(output.bytes());
  char* end = begin;
  for (const TString& text : c.input(0).span<TString>()) {
    const int64_t size = std::min<int64_t>(text.size(), row_bytes);
    end = std::fill_n(std::copy_n(text.data(), size, end), row_bytes - size, 0);
  }
  const size_t word_size = SizeOf(dtype) / (kComplexTypes.contains(dtype) ? 2 : 1);
  if (dtype == DType::kBool) {
    for (char* byte = begin; byte < end; ++byte) *byte = *byte != 0;
  } else if (word_size > 1 && !c.attrs().Bool("little_endian")) {
    for (char* word = begin; word < end; word += word_size) std::reverse(word, word + word_size);
  }
}

void DecodeRawShape(ShapeContext& c) { c.set_shape(0, Shape(c.shape(0)).Append(kUnknownDim)); }

void RunDecodeRaw(RunContext& c) {
  const std::span<const TString> texts = c.input(0).span<TString>();
  const size_t size = texts.empty() ? 0 : texts[0].size();
  for (size_t i = 1; i < texts.size(); ++i) {
    TR_REQUIRE(texts[i].size() == size,
               "the strings must be equally long, but string 0 has {} bytes and string {} has {}",
               size, i, texts[i].size());
  }
  DecodeRows(c, size);
}

void DecodePaddedRawShape(ShapeContext& c) {
  RequireScalar(c.shape(1), "fixed_length");
  int64_t width = kUnknownDim;
  if (const Tensor* length = c.value(1)) {
    TR_REQUIRE(length->AsInteger() > 0, "fixed_length must be positive, but is {}",
               length->AsInteger());
    width = ElementsIn(length->AsInteger(), c.output_dtype(0));
  }
  c.set_shape(0, Shape(c.shape(0)).Append(width));
}

void RunDecodePaddedRaw(RunContext& c) { DecodeRows(c, c.input(1).AsInteger()); }

void ParseTensorShape(ShapeContext& c) { RequireScalar(c.shape(0), "serialized"); }

void RunParseTensor(RunContext& c) {
  const std::string_view proto = c.input(0).scalar<TString>();
  const DType stored = DecodeTensorHeader(proto).dtype();
  TR_REQUIRE(stored == c.output_dtype(0), "the serialized tensor is {}, but out_type is {}", stored,
             c.output_dtype(0));
  c.set_output(0, DecodeTensor(proto));
}

// This op lists strings one by one, where other writers pack them into `tensor_content`.
std::string EncodeStringTensor(const Tensor& tensor) {
  enum { kDTypeField = 1, kShapeField = 2, kStringValuesField = 8 };
  std::string proto;
  wire::Writer writer(proto);
  writer.add_enum(kDTypeField, static_cast<int>(DType::kString));
  wire::AddBytes(writer, kShapeField, EncodeShape(tensor.shape()));
  for (const TString& text : tensor.span<TString>()) {
    wire::AddBytes(writer, kStringValuesField, text);
  }
  return proto;
}

void RunSerializeTensor(RunContext& c) {
  const Tensor& tensor = c.input(0);
  SetText(*c.output(0).data<TString>(),
          tensor.dtype() == DType::kString ? EncodeStringTensor(tensor) : EncodeTensor(tensor));
}

constexpr std::string_view kStringToString = "(input: string) -> (output: string)";
constexpr std::string_view kNoObjects = "Resources and variants are not supported.";

}  // namespace

OpTable BinaryStringOps() {
  static constexpr OpDef kOps[] = {
      {"EncodeBase64", kStringToString, "pad = false", MakeFrom<SameShapeAsInput, RunEncodeBase64>},
      {"DecodeBase64", kStringToString, "", MakeFrom<SameShapeAsInput, RunDecodeBase64>},
      {"DecodeRaw", "(bytes: string) -> (output: out_type)",
       "out_type: {floating, complex, index, bool, int16, int8, uint16, uint8}, "
       "little_endian = true",
       MakeFrom<DecodeRawShape, RunDecodeRaw>},
      {"DecodePaddedRaw", "(input_bytes: string, fixed_length: int32) -> (output: out_type)",
       "out_type: {floating, index, int16, int8, uint16, uint8}, little_endian = true",
       MakeFrom<DecodePaddedRawShape, RunDecodePaddedRaw>},
      {"ParseTensor", "(serialized: string) -> (output: out_type)", "out_type: type",
       MakeFrom<ParseTensorShape, RunParseTensor>, 0, kNoObjects},
      {"SerializeTensor", "(tensor: T) -> (serialized: string)", "T: type",
       MakeFrom<ScalarOutputs, RunSerializeTensor>, 0, kNoObjects},
  };
  return kOps;
}

}  // namespace tailrace
