# What `cmake --install` puts under the prefix. Everything finds the rest by relative paths, so the
# prefix can be moved. Whatever bears TensorFlow's names goes in a folder of our own, so that it
# never replaces an installed TensorFlow.

include(CMakePackageConfigHelpers)

set(compat lib/tailrace/compat)
set(package lib/cmake/Tailrace)

target_include_directories(tailrace INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include> $<INSTALL_INTERFACE:${compat}/include>)
target_compile_features(tailrace INTERFACE cxx_std_20)
target_include_directories(tensorflow INTERFACE $<INSTALL_INTERFACE:${compat}/include>)

install(TARGETS tailrace EXPORT Tailrace LIBRARY DESTINATION lib)
install(FILES ${TAILRACE_PRIVATE_LIBRARIES} DESTINATION lib)
install(DIRECTORY include/tailrace DESTINATION include)

install(TARGETS tensorflow EXPORT Tailrace LIBRARY DESTINATION ${compat}/lib)
install(TARGETS tensorflow_framework LIBRARY DESTINATION ${compat}/lib)
install(FILES ${TAILRACE_PRIVATE_LIBRARIES} DESTINATION ${compat}/lib)
install(DIRECTORY include/tensorflow DESTINATION ${compat}/include)
install(DIRECTORY ${TAILRACE_COMPAT_DIR}/lib/pkgconfig DESTINATION ${compat}/lib)

set_target_properties(tailrace_cli PROPERTIES
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS tailrace_cli RUNTIME DESTINATION bin)

install(EXPORT Tailrace NAMESPACE Tailrace:: FILE TailraceTargets.cmake DESTINATION ${package})
install(FILES cmake/TailraceConfig.cmake cmake/TailraceOp.cmake DESTINATION ${package})
write_basic_package_version_file(TailraceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TailraceConfigVersion.cmake DESTINATION ${package})

configure_file(cmake/tailrace.pc.in tailrace.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tailrace.pc DESTINATION lib/pkgconfig)
install(FILES LICENSE DESTINATION share/doc/tailrace)
