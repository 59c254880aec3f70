#include "base/error.h"

#include <cstdio>
#include <new>
#include <stdexcept>

namespace tailrace {

void Error::AddContext(std::string_view context) { message_ = Format("{}: {}", context, message_); }

void Error::Blame(std::string_view node) {
  if (!std::exchange(blamed_, true)) AddContext(node);
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Code::kResourceExhausted, "out of memory"};
  } catch (const std::length_error&) {
    return {Code::kResourceExhausted, "out of memory"};
  } catch (const std::exception& error) {
    return {Code::kInternal, error.what()};
  } catch (...) {
    return {Code::kUnknown, "an exception of unknown type was thrown"};
  }
}

void Throw(Code code, std::string message) { throw Error(code, std::move(message)); }

void Warn(std::string_view message) {
  std::fprintf(stderr, "tailrace: warning: %s\n", EscapeForTerminal(message).c_str());
}

}  // namespace tailrace
