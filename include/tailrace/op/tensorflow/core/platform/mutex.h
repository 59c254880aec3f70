#pragma once

#include <mutex>

namespace tensorflow {

using mutex = std::mutex;
using mutex_lock = std::unique_lock<std::mutex>;

}  // namespace tensorflow
