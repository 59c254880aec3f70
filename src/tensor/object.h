#pragma once

#include <string>
#include <string_view>

#include "base/ref.h"

namespace tailrace {

// What an element of a resource or variant tensor points at: a variable, a table, a list.
// Each subclass also defines `static constexpr std::string_view kKind`, for ObjectAs.
class Object : public RefCounted {
 public:
  // A noun for messages, such as "tensor list".
  virtual std::string_view kind() const = 0;
};

}  // namespace tailrace
