# Some of Debian's static archives cannot go inside a shared library. For those, the build puts a
# copy of the shared library beside ours, under a name of our own so that it never stands in for a
# program's other copy. Copying the folder is then enough to move Tailrace to another machine.

find_program(TAILRACE_PATCHELF patchelf)
if(NOT TAILRACE_PATCHELF)
  message(FATAL_ERROR "patchelf was not found: install the package patchelf")
endif()

# The C and C++ runtimes, which every machine has.
set(TAILRACE_SYSTEM_LIBRARIES "^(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+))\\.so")

function(tailrace_patchelf output)
  execute_process(COMMAND ${TAILRACE_PATCHELF} ${ARGN} OUTPUT_VARIABLE text
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" lines "${text}")
  set(${output} ${lines} PARENT_SCOPE)
endfunction()

# Copies a library, and those it needs, to build/lib. Appends the copies' paths to the list `copies`,
# the library's own last.
function(tailrace_copy_privately copies library)
  file(REAL_PATH ${library} original)
  tailrace_patchelf(soname --print-soname ${original})
  string(REGEX REPLACE "^lib" "libtailrace-" name ${soname})
  set(copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name})
  if(copy IN_LIST ${copies})
    list(APPEND ${copies} ${copy})
    set(${copies} ${${copies}} PARENT_SCOPE)
    return()
  endif()

  set(draft ${PROJECT_BINARY_DIR}/CMakeFiles/${name})
  file(COPY_FILE ${original} ${draft})
  file(CHMOD ${draft} PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  tailrace_patchelf(unused --set-soname ${name} ${draft})
  tailrace_patchelf(needs --print-needed ${original})
  list(FILTER needs EXCLUDE REGEX ${TAILRACE_SYSTEM_LIBRARIES})
  get_filename_component(folder ${original} DIRECTORY)
  foreach(need ${needs})
    unset(found)
    find_library(found ${need} HINTS ${folder} NO_CACHE REQUIRED)
    file(APPEND ${TAILRACE_DEPENDENCY_LIST} "${found}\n")
    tailrace_copy_privately(${copies} ${found})
    list(GET ${copies} -1 private)
    get_filename_component(private ${private} NAME)
    tailrace_patchelf(unused --replace-needed ${need} ${private} ${draft})
    tailrace_patchelf(unused --set-rpath $ORIGIN ${draft})
  endforeach()

  # An unchanged copy keeps its time, so that nothing is linked again.
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(COPY_FILE ${draft} ${copy} ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
  list(APPEND ${copies} ${copy})
  set(${copies} ${${copies}} PARENT_SCOPE)
endfunction()

# Sets TAILRACE_PRIVATE_LIBRARIES to the copies of these libraries and of all that they need.
function(tailrace_make_private_libraries)
  set(all_copies "")
  foreach(library ${ARGN})
    tailrace_copy_privately(all_copies ${library})
  endforeach()
  list(REMOVE_DUPLICATES all_copies)
  set(TAILRACE_PRIVATE_LIBRARIES ${all_copies} PARENT_SCOPE)
endfunction()

# Makes a shared library or module find the copies in its own folder, and puts them there.
function(tailrace_use_private_libraries target)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${TAILRACE_PRIVATE_LIBRARIES}
            $<TARGET_FILE_DIR:${target}>)
endfunction()
