// What nearly every kernel file needs.
#pragma once

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/parallel.h"
#include "op/op_def.h"
#include "op/shape_rules.h"
#include "tensor/dispatch.h"
#include "tensor/tensor.h"
