# The shared libraries: libtailrace, and the same code under libtensorflow's names.

set(TAILRACE_COMPAT_DIR ${PROJECT_BINARY_DIR}/compat)

function(tailrace_add_c_library target version_script)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE tailrace_runtime)
  # -Bsymbolic keeps our calls to TF_* functions ours when TensorFlow is in the same process.
  # nodelete: pool threads and thread-local destructors outlive a dlclose.
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script} LINKER:-Bsymbolic
                      LINKER:-z,nodelete $<$<NOT:$<CONFIG:Sanitize>>:LINKER:--no-undefined>)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${version_script})
  tailrace_use_private_libraries(${target})
endfunction()

tailrace_add_c_library(tailrace ${PROJECT_SOURCE_DIR}/cmake/tailrace.map)

tailrace_add_c_library(tensorflow ${PROJECT_SOURCE_DIR}/cmake/tensorflow.map)
set_target_properties(tensorflow PROPERTIES SOVERSION 2
                      LIBRARY_OUTPUT_DIRECTORY ${TAILRACE_COMPAT_DIR}/lib)
