#pragma once

#include <type_traits>
#include <utility>

namespace tailrace {

// A callable that does not own its target. Use it for parameters only.
template <class Signature>
class FunctionRef;

template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Callable>
  requires(std::is_invocable_r_v<Result, const Callable&, Args...> && !std::is_function_v<Callable>)
      FunctionRef(const Callable& callable)
      : target_(&callable), invoke_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return invoke_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  Result (*invoke_)(const void*, Args...);
};

}  // namespace tailrace
