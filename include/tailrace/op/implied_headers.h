// Sources written for TensorFlow count on its headers to bring these. They take longer to parse
// than all of ours, so `tailrace op build` first tries without them.
#pragma once

#ifdef TAILRACE_NO_IMPLIED_HEADERS
namespace std {
template <class T>
class complex;
}
#else
#include <algorithm>
#include <complex>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "tensorflow/core/platform/mutex.h"
#endif
