find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(indicators REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ridgeback_cli ${sources})
compile_by_folder(ridgeback_cli)
# CLI11 takes as long as all the rest.
set_source_files_properties(command.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(ridgeback_cli PROPERTIES OUTPUT_NAME ridgeback BUILD_RPATH $ORIGIN)
target_link_libraries(ridgeback_cli PRIVATE ridgeback::readers ridgeback::ridgeback
                      CLI11::CLI11 fmt::fmt indicators::indicators)
