add_executable(ridgeback_serve serve_library.cpp)
target_link_libraries(ridgeback_serve PRIVATE ridgeback::ridgeback)
