#include "model/model_files.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/file.h"
#include "model/model_schema.h"
#include "wire/reader.h"
#include "wire/text_format.h"

namespace tailrace {
namespace {

// A mapped file that someone overwrites in place raises SIGBUS, so only graphs that are too large
// to copy cheaply are mapped.
constexpr size_t kLargestCopiedFile = 64 << 20;

constexpr std::string_view kKerasCure =
    "export a SavedModel from it with keras.saving.load_model(path).export(folder)";
constexpr std::string_view kDownloadCure = "copy or download it again";

SharedBytes ReadModelFile(const std::string& path) {
  const SharedBytes mapped = MapFile(path);
  return mapped.size() > kLargestCopiedFile ? mapped : SharedBytes(ReadFile(path));
}

void RequireNotLfsPointer(const std::string& path, std::string_view bytes) {
  TR_CHECK(!bytes.starts_with("version https://git-lfs.github.com/spec/"), kDataLoss,
           "{} is a Git LFS pointer, not the file itself: run `git lfs pull` in its repository",
           Quote(path));
}

// What the bytes are and what to do, if they are of a format that we know but do not load.
std::string DescribeForeignFormat(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 512);
  if (head.starts_with("PK\3\4")) {
    if (head.find("data.pkl") != std::string_view::npos) {
      return "a PyTorch file: Tailrace runs TensorFlow's SavedModels and frozen graphs";
    }
    return Format(
        "a zip archive, as a Keras .keras file is: {}; if it is a zipped SavedModel, "
        "unpack it",
        kKerasCure);
  }
  if (head.starts_with("\x89HDF\r\n\x1a\n"))
    return Format("a Keras .h5 (HDF5) file: {}", kKerasCure);
  if (head.size() >= 8 && head.substr(4, 4) == "TFL3") {
    return "a TensorFlow Lite (.tflite) model: use the SavedModel that it was converted from";
  }
  // Both start with field 1, a version: it is 1 in a SavedModel, and higher in ONNX.
  if (head.size() >= 3 && head[0] == '\x08' && head[1] >= 3 && head[1] < 32) {
    return "an ONNX (.onnx) model: use the SavedModel that it was converted from, or make one "
           "with a converter such as onnx2tf";
  }
  if (head.starts_with("\x1f\x8b"))
    return "a gzip archive: unpack it, with `tar xzf` if it is a .tar.gz";
  const std::string_view text = head.substr(std::min(head.size(), head.find_first_not_of(" \r\n")));
  if (text.starts_with("<!") || text.starts_with("<html")) {
    return "a web page, which is what a failed download leaves: download the raw file";
  }
  return {};
}

bool LooksLikeSavedModelProto(std::string_view bytes) {
  return bytes.starts_with("\x08\x01\x12") || bytes.starts_with("saved_model_schema_version");
}

// A binary graph has a control character right after its first node's name.
bool LooksLikeText(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 4096);
  return std::all_of(head.begin(), head.end(),
                     [](unsigned char c) { return c >= ' ' || (c >= '\t' && c <= '\r'); });
}

// The size that the outermost fields declare, as far as they can be read.
uint64_t DeclaredSize(std::string_view bytes) {
  constexpr uint64_t kLengthDelimited = 2;
  constexpr uint64_t kLargestMessage = uint64_t{1} << 31;
  for (std::string_view rest = bytes; !rest.empty();) {
    const uint64_t wire_type = wire::Reader::TakeVarint(rest) & 7;
    if (wire_type != 0 && wire_type != kLengthDelimited) break;
    const uint64_t value = wire::Reader::TakeVarint(rest);
    if (wire_type == 0) continue;
    if (value > kLargestMessage) break;
    if (value > rest.size()) return bytes.size() - rest.size() + value;
    rest.remove_prefix(value);
  }
  return bytes.size();
}

SharedBytes ToBinaryProto(const std::string& path, SharedBytes file, std::string_view message) {
  const std::string_view bytes = file.view();
  TR_CHECK(!bytes.empty(), kDataLoss, "{} is empty (0 bytes): {}", Quote(path), kDownloadCure);
  RequireNotLfsPointer(path, bytes);
  const std::string foreign = DescribeForeignFormat(bytes);
  TR_CHECK(foreign.empty(), kNotFound, "{} is {}", Quote(path), foreign);

  uint64_t needed = 0;
  try {
    if (LooksLikeText(bytes)) return SharedBytes(wire::TextToBinary(bytes, ModelSchema(), message));
    needed = DeclaredSize(bytes);
  } catch (const Error& error) {
    Fail(Code::kDataLoss, "{} ({} bytes) is damaged, or is not a {}: {}", Quote(path), bytes.size(),
         message, error.message());
  }
  TR_CHECK(needed == bytes.size(), kDataLoss,
           "{} is cut short or damaged: it has {} bytes but needs at least {}; {}", Quote(path),
           bytes.size(), needed, kDownloadCure);
  return file;
}

std::string DescribeFolder(const std::string& folder) {
  const std::vector<std::string> models = FindModelFolders(folder);
  if (!models.empty()) {
    std::vector<std::string> quoted;
    for (const std::string& name : models) quoted.push_back(Quote(JoinPath(folder, name)));
    return Format("name one of the folders inside it that do: {}", Join(quoted));
  }
  if (PathExists(JoinPath(folder, "variables")) || PathExists(JoinPath(folder, "fingerprint.pb"))) {
    return "it has only part of a model: copy the whole folder, or wait until it is written";
  }
  if (!FindSavedModelFile(JoinPath(folder, "..")).empty()) return "name the folder above it";
  for (const std::string& name : ListDirectory(folder)) {
    for (const char* suffix : {".pb", ".keras", ".h5", ".tflite", ".onnx"}) {
      if (name.ends_with(suffix)) return Format("it holds {}", Quote(JoinPath(folder, name)));
    }
    if (name.ends_with(".index")) {
      return "it holds a checkpoint, which has weights but no program: restore it in TensorFlow "
             "and call tf.saved_model.save";
    }
  }
  return "name the folder that tf.saved_model.save or model.export wrote";
}

}  // namespace

std::string FindSavedModelFile(const std::string& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    std::string path = JoinPath(folder, name);
    if (PathExists(path)) return path;
  }
  return {};
}

std::string CheckpointPrefix(const std::string& folder) {
  return JoinPath(folder, "variables/variables");
}

bool IsVersionName(std::string_view name) {
  return name.find_first_not_of("0123456789") == std::string_view::npos;
}

std::vector<std::string> FindModelFolders(const std::string& folder) {
  std::vector<std::string> names = ListDirectory(folder);
  std::erase_if(names, [&](const std::string& name) {
    return FindSavedModelFile(JoinPath(folder, name)).empty();
  });
  const auto rank = [](std::string_view name) {
    name = IsVersionName(name) ? name : "";
    const std::string_view digits = name.substr(std::min(name.size(), name.find_first_not_of('0')));
    return std::tuple(!name.empty(), digits.size(), digits);
  };
  std::stable_sort(names.begin(), names.end(),
                   [&](const std::string& a, const std::string& b) { return rank(a) < rank(b); });
  return names;
}

void FailNotSavedModel(const std::string& path) {
  TR_CHECK(PathExists(path), kNotFound, "there is no model at {}: no such file or folder",
           Quote(path));
  TR_CHECK(!IsDirectory(path), kNotFound, "{} holds no saved_model.pb or saved_model.pbtxt; {}",
           Quote(path), DescribeFolder(path));
  const SharedBytes file = MapFile(path);
  RequireNotLfsPointer(path, file.view());
  const std::string foreign = DescribeForeignFormat(file.view());
  TR_CHECK(foreign.empty(), kNotFound, "{} is {}", Quote(path), foreign);
  Fail(Code::kNotFound, "{} is a file, but a SavedModel is a folder: {}", Quote(path),
       LooksLikeSavedModelProto(file.view())
           ? "name the folder that holds it"
           : "if it is a frozen graph, import it with TF_GraphImportGraphDef");
}

SharedBytes ReadSavedModelProto(const std::string& path) {
  SharedBytes proto = ToBinaryProto(path, ReadModelFile(path), "SavedModel");
  // A GraphDef's field 1 is a message, where a SavedModel's is a number.
  TR_CHECK(!proto.view().starts_with('\x0a'), kDataLoss,
           "{} is not a SavedModel's graph: if it is a frozen graph, give it another name",
           Quote(path));
  return proto;
}

SharedBytes ReadGraphDefProto(const std::string& path) {
  SharedBytes file = ReadModelFile(path);
  TR_REQUIRE(!LooksLikeSavedModelProto(file.view()),
             "{} is a SavedModel's graph: name it saved_model.pb (saved_model.pbtxt for text), and "
             "keep it beside the model's variables folder",
             Quote(path));
  return ToBinaryProto(path, std::move(file), "GraphDef");
}

void RequireNotLfsPointer(const std::string& path) {
  if (PathExists(path) && !IsDirectory(path)) RequireNotLfsPointer(path, MapFile(path).view());
}

}  // namespace tailrace
