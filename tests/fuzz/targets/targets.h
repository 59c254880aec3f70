// Each target hands untrusted bytes to one reader. It may fail with an Error, but not crash or
// hang.
#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace tailrace::fuzz {

// What an input is made of, which decides how it is mutated.
enum class Form { kBytes, kMessage, kGraph, kCalls };

struct Target {
  std::string_view name;
  void (*read)(std::string_view input);
  Form form;
};

// Fails with NOT_FOUND.
const Target& GetTarget(std::string_view name);

// Runs a target on one thread, refusing it large allocations.
void Run(const Target& target, std::string_view input);

// Whether the action succeeded. It gets small allocations only, which bounds its work.
bool Attempt(FunctionRef<void()> action);

// A private temporary folder, emptied by each call.
const std::string& FreshFolder();

void ReadWire(std::string_view input);
void ReadText(std::string_view input);
void ReadExample(std::string_view input);
void ReadWav(std::string_view input);
void ReadImage(std::string_view input);
void ReadNpy(std::string_view input);
void ReadCsv(std::string_view input);
void ReadJson(std::string_view input);

void RunGraph(std::string_view input);
void RunCalls(std::string_view input);

void ReadModel(std::string_view input);
void ReadCheckpoint(std::string_view input);
void ReadDump(std::string_view input);
void ReadXPlane(std::string_view input);
void ReadAscend(std::string_view input);

}  // namespace tailrace::fuzz
