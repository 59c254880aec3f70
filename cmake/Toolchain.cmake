# Compiler, linker and cache settings shared by every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# -O3 is kept for src/simd: elsewhere it costs build time and size for no measurable gain.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Instrumented code is slow to optimise, and the thread checks are small.
set(CMAKE_CXX_FLAGS_SANITIZE "-O0 -g1")

# -fwrapv: integer ops wrap around, as TensorFlow's do.
# -fno-strict-aliasing: ops that move elements treat them as integers of the same size.
add_compile_options(-Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers
                    -fwrapv -fno-strict-aliasing -fno-math-errno -ffunction-sections -fdata-sections)
# GCC wrongly sees SmallVector free its inline items.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-free-nonheap-object>)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

# The baseline instruction set. AVX2 and AVX-512 are chosen at run time, inside src/simd.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-march=x86-64-v2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  # As on x86-64, char is signed, and scalar code rounds a product before it adds it.
  add_compile_options(-march=armv8-a+crc -fsigned-char -ffp-contract=off)
  # GCC would note wherever it passes arguments differently from GCC 10.0.
  add_compile_options(-Wno-psabi)
endif()

if(TAILRACE_SANITIZE)
  add_compile_options(-fsanitize=${TAILRACE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TAILRACE_SANITIZE})
  # Indices into a span, a string_view or a vector's spare room are checked too.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Cast leaves floats beyond an integer's range to the processor, as TensorFlow does. The other
    # two checks are slow to compile.
    add_compile_options(-fno-sanitize=float-cast-overflow,function,vptr)
    # The fuzzers use this build, and need the speed.
    add_compile_options(-O1)
    # A cached precompiled header must outlive an upgrade that only touches system headers.
    add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
    if(TAILRACE_SANITIZE MATCHES "address")
      # The free lists look for GCC's macro.
      add_compile_definitions(__SANITIZE_ADDRESS__=1)
      # Python and Java preload the shared runtime, and the programs that they start inherit it.
      execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
                      OUTPUT_VARIABLE sanitizer_runtimes OUTPUT_STRIP_TRAILING_WHITESPACE)
      add_link_options(-shared-libsan LINKER:-rpath,${sanitizer_runtimes})
    endif()
  endif()
endif()

find_program(TAILRACE_CCACHE ccache)
if(TAILRACE_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let several checkouts share one cache. Depend mode spares a miss the preprocessor,
  # and without that sloppiness nothing that uses the precompiled header is cached.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros ${TAILRACE_CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold TAILRACE_HAS_MOLD)
if(TAILRACE_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
