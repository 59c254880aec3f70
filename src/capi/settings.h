#pragma once

namespace tailrace::capi {

// What TR_SetCheckShapes last said, or else TAILRACE_CHECK_SHAPES.
bool RefusesWrongShapes();

}  // namespace tailrace::capi
