#pragma once

#include "tensorflow/core/util/work_sharder.h"
