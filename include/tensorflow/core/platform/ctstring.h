// Programs written for TensorFlow may look for TF_TString here.
#ifndef TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
#define TENSORFLOW_CORE_PLATFORM_CTSTRING_H_

#include "tensorflow/c/tf_tstring.h"

#endif
