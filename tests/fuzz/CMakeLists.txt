# The fuzzers run the commands in their own process, so they take all of the program but main().
get_target_property(libraries ridgeback_cli LINK_LIBRARIES)
add_library(ridgeback_fuzzing STATIC harness.cpp readers.cpp archive_mutator.cpp
            $<FILTER:$<TARGET_OBJECTS:ridgeback_cli>,EXCLUDE,/main\\.cpp>)
target_include_directories(ridgeback_fuzzing
                           PUBLIC ${PROJECT_SOURCE_DIR}/src PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(ridgeback_fuzzing PUBLIC ${libraries})

add_custom_target(ridgeback_fuzzers)
foreach(name text npy svmlight model summary formula)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ridgeback_fuzzing)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(ridgeback_fuzzers fuzz_${name})
endforeach()
