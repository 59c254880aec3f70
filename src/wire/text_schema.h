// What the text format needs to know about messages: their fields' names, numbers and types.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tailrace::wire {

class TextSchema {
 public:
  struct Type;
  struct Field {
    std::string name;
    uint32_t number = 0;
    const Type* type = nullptr;
  };
  struct Type {
    // A field of kind kIgnored may hold anything, and is left out.
    enum class Kind { kInt, kBool, kFloat, kDouble, kBytes, kIgnored, kEnum, kMessage };

    Kind kind = Kind::kMessage;
    std::string name;
    // A message's fields, or an enumeration's values.
    std::vector<Field> fields;

    const Field* Find(std::string_view field_name) const;
  };

  // Each declaration ends with a semicolon, and may name types that are declared later:
  //   message Dim size=1:int name=2:bytes unit=3:Unit;  enum Unit METRE=0 SECOND=1;
  // The built-in types are int, bool, float, double, bytes and ignored.
  explicit TextSchema(std::string_view declarations);
  TextSchema(const TextSchema&) = delete;
  TextSchema& operator=(const TextSchema&) = delete;

  const Type* Find(std::string_view name) const;

 private:
  Type& Declare(std::string_view name);

  std::map<std::string, Type, std::less<>> types_;
};

}  // namespace tailrace::wire
