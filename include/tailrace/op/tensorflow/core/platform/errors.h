#pragma once

#include "tensorflow/core/platform/status.h"
