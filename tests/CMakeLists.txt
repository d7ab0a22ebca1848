find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cpp/*.cpp)
add_executable(ridgeback_tests ${sources})
compile_by_folder(ridgeback_tests)
set_source_files_properties(cpp/main.cpp cpp/test_check.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(ridgeback_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(ridgeback_tests PRIVATE -O1)
# Under clang, doctest names a test by its line, which the files of one unit would share.
target_compile_definitions(ridgeback_tests PRIVATE DOCTEST_COUNTER=__COUNTER__)
target_link_libraries(ridgeback_tests PRIVATE ridgeback::readers ridgeback::ridgeback doctest::doctest)
add_test(NAME cpp COMMAND ridgeback_tests)
foreach(set baseline avx2)
  add_test(NAME cpp_${set} COMMAND ridgeback_tests --test-suite=kernels)
  set_tests_properties(cpp_${set} PROPERTIES ENVIRONMENT RIDGEBACK_SIMD=${set})
endforeach()

if(RIDGEBACK_PYTHON)
  # The manual's C++ examples, which tests/manual runs.
  find_package(Python REQUIRED COMPONENTS Interpreter)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  add_custom_command(OUTPUT manual.cpp DEPENDS manual_pages.py ${pages}
                     COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/manual_pages.py manual.cpp)
  add_executable(ridgeback_manual manual.cpp)
  target_compile_options(ridgeback_manual PRIVATE -O0 -Wno-unused)
  target_link_libraries(ridgeback_manual PRIVATE ridgeback::readers ridgeback::ridgeback)

  add_executable(ridgeback_fit_spec driver/fit_spec.cpp)
  target_compile_options(ridgeback_fit_spec PRIVATE -O0)
  target_link_libraries(ridgeback_fit_spec PRIVATE ridgeback::readers ridgeback::ridgeback)
endif()

add_executable(ridgeback_example ${PROJECT_SOURCE_DIR}/examples/fit.cpp)
target_link_libraries(ridgeback_example PRIVATE ridgeback::ridgeback)
add_test(NAME example COMMAND ridgeback_example)
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "slopes +2\\.0 +-1\\.0 +0\\.5")

if(RIDGEBACK_SANITIZE STREQUAL address)
  add_subdirectory(fuzz)
endif()
