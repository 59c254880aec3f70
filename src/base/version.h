#pragma once

namespace tailrace {

// The TensorFlow release that Tailrace matches, then its own: "2.19.1+tailrace.0.1.0".
const char* Version();

}  // namespace tailrace
