# The jar's native library, left where pom.xml looks for it. Only this target needs a JDK.

find_program(TAILRACE_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin)
if(TAILRACE_JAVAC)
  file(REAL_PATH ${TAILRACE_JAVAC} javac)
  get_filename_component(jdk_programs ${javac} DIRECTORY)
  find_path(TAILRACE_JNI_INCLUDE jni.h HINTS ${jdk_programs}/../include)
endif()
if(NOT TAILRACE_JNI_INCLUDE)
  message(STATUS "Java is left out: it needs the package default-jdk-headless")
  return()
endif()

file(GLOB jni_sources CONFIGURE_DEPENDS src/main/native/*.cc)
tailrace_add_c_library(tailrace_jni ${CMAKE_CURRENT_SOURCE_DIR}/src/main/native/jni.map)
target_sources(tailrace_jni PRIVATE ${jni_sources})
target_include_directories(tailrace_jni SYSTEM PRIVATE ${TAILRACE_JNI_INCLUDE}
                           ${TAILRACE_JNI_INCLUDE}/linux)
target_link_options(tailrace_jni PRIVATE $<$<CONFIG:Release>:LINKER:--strip-all>)

set(folder ${PROJECT_BINARY_DIR}/java/native/linux-${CMAKE_SYSTEM_PROCESSOR})
set_target_properties(tailrace_jni PROPERTIES EXCLUDE_FROM_ALL ON LIBRARY_OUTPUT_DIRECTORY ${folder})

# A jar's folders cannot be listed, so the loader reads this.
list(TRANSFORM TAILRACE_PRIVATE_LIBRARIES REPLACE ".*/" "" OUTPUT_VARIABLE names)
list(JOIN names "\n" names)
file(GENERATE OUTPUT ${folder}/libraries.txt CONTENT "libtailrace_jni.so\n${names}\n")
