# What `cmake --install` and CPack deliver: the library with its CMake package, and the command.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(private ${CMAKE_INSTALL_LIBDIR}/ridgeback)

if(TARGET ridgeback)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ridgeback)
  install(TARGETS ridgeback ridgeback_core ridgeback_openblas EXPORT ridgeback)
  install(DIRECTORY include/ridgeback TYPE INCLUDE)
  install(EXPORT ridgeback NAMESPACE ridgeback:: FILE ridgeback-targets.cmake DESTINATION ${package})
  if(TARGET ridgeback_readers)
    # A program finds the module for Parquet and Feather by its search path.
    target_link_options(ridgeback_readers INTERFACE
                        $<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${private}>)
    install(TARGETS ridgeback_readers EXPORT readers)
    install(EXPORT readers NAMESPACE ridgeback:: FILE ridgeback-readers.cmake DESTINATION ${package})
    install(FILES cmake/reader_libraries.cmake DESTINATION ${package})
  endif()
  get_directory_property(eigen_version DIRECTORY src DEFINITION Eigen3_VERSION)
  configure_file(cmake/ridgeback-config.cmake.in ridgeback-config.cmake @ONLY)
  write_basic_package_version_file(ridgeback-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/ridgeback-config.cmake
                ${PROJECT_BINARY_DIR}/ridgeback-config-version.cmake DESTINATION ${package})
endif()

if(RIDGEBACK_CLI)
  # The command takes along the libraries that are not the system's, and looks nowhere else for them.
  # CMake's usual change of the search path pads the built one with empty entries, which stand for
  # the current folder. So the path is built whole, and cut down once installed.
  set_target_properties(ridgeback_cli ridgeback_arrow PROPERTIES
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/../${private}")
  install(TARGETS ridgeback_cli ridgeback_arrow RUNTIME_DEPENDENCY_SET libraries
          LIBRARY DESTINATION ${private})
  foreach(file ${CMAKE_INSTALL_BINDIR}/ridgeback ${private}/libridgeback_arrow.so)
    install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${file}\"
                       NEW_RPATH [[$ORIGIN:$ORIGIN/../${private}]])")
  endforeach()
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${private}
          POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
elseif(TARGET ridgeback_arrow)
  set_target_properties(ridgeback_arrow PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ridgeback_arrow LIBRARY DESTINATION ${private})
endif()

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
