#pragma once

#include "wire/text_schema.h"

namespace tailrace {

// SavedModel, GraphDef and the messages inside them. It leaves out what no run depends on: debug
// information, full types and the Python object graph.
const wire::TextSchema& ModelSchema();

}  // namespace tailrace
