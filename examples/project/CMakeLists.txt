# A project of your own, on an installed Ridgeback or, with -DRIDGEBACK_URL=..., on its repository.
cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

if(RIDGEBACK_URL)
  include(FetchContent)
  FetchContent_Declare(ridgeback GIT_REPOSITORY ${RIDGEBACK_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(ridgeback)
else()
  find_package(ridgeback 0.1 REQUIRED)
endif()

add_executable(example ../fit.cpp)
target_link_libraries(example PRIVATE ridgeback::ridgeback)
