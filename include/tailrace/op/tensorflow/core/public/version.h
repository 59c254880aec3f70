// The TensorFlow release whose source interface these headers follow.
#pragma once

#define TF_MAJOR_VERSION 2
#define TF_MINOR_VERSION 19
#define TF_PATCH_VERSION 1
#define TF_VERSION_STRING "2.19.1"
