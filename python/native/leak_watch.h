// Records the tensors that Python gets while tailrace.test.assert_no_new_tensors is watching.
// The GIL guards all of it.
#pragma once

#include "python/native/tensor.h"

namespace tailrace::python {

inline int tensor_watchers = 0;

// Call these only while there are watchers.
void NoteNewTensor(const PyObject* object, const Tensor& value);
void NoteDeadTensor(const PyObject* object);

}  // namespace tailrace::python
