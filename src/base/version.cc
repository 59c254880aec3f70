#include "base/version.h"

namespace tailrace {

const char* Version() { return TAILRACE_VERSION_STRING; }

}  // namespace tailrace
