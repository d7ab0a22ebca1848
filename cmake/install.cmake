# What `cmake --install` and CPack deliver: the library with its CMake package, and the command.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(TARGET ridgeback)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ridgeback)
  install(TARGETS ridgeback ridgeback_core ridgeback_openblas EXPORT ridgeback)
  install(DIRECTORY include/ridgeback TYPE INCLUDE)
  install(EXPORT ridgeback NAMESPACE ridgeback:: FILE ridgeback-targets.cmake DESTINATION ${package})
  get_directory_property(eigen_version DIRECTORY src DEFINITION Eigen3_VERSION)
  configure_file(cmake/ridgeback-config.cmake.in ridgeback-config.cmake @ONLY)
  write_basic_package_version_file(ridgeback-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/ridgeback-config.cmake
                ${PROJECT_BINARY_DIR}/ridgeback-config-version.cmake DESTINATION ${package})
endif()

if(RIDGEBACK_CLI)
  # The command takes along the libraries that are not the system's, and looks nowhere else for them.
  set(private ${CMAKE_INSTALL_LIBDIR}/ridgeback)
  set_target_properties(ridgeback_cli PROPERTIES INSTALL_RPATH $ORIGIN/../${private})
  set_target_properties(ridgeback_arrow PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(ridgeback_cli ridgeback_arrow PROPERTIES INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
  install(TARGETS ridgeback_cli ridgeback_arrow RUNTIME_DEPENDENCY_SET libraries
          LIBRARY DESTINATION ${private})
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${private}
          POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
endif()

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
