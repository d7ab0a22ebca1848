find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/ridgeback)
file(GLOB bindings CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NOSTRIP NOMINSIZE NB_SUPPRESS_WARNINGS ${bindings})
compile_by_folder(_core)
target_link_libraries(_core PRIVATE ridgeback_borrowed_blas ridgeback_core)
if(TARGET ridgeback_readers)
  target_link_libraries(_core PRIVATE ridgeback_readers)
  target_compile_definitions(_core PRIVATE RIDGEBACK_READERS)
  set_target_properties(_core PROPERTIES BUILD_RPATH ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION ridgeback)
  return()
endif()

# Links, so that an edited module needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ridgeback
     ridgeback/*.py ridgeback/*.pyi ridgeback/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ridgeback/${module} ${package}/${module} SYMBOLIC)
endforeach()
