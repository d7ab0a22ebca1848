find_path(BOOST_HEADERS boost/unordered/unordered_flat_map.hpp REQUIRED)  # Boost 1.81 or later.
find_package(Eigen3 REQUIRED NO_MODULE GLOBAL)
find_package(Threads REQUIRED)
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json REQUIRED)
endif()

# The core calls BLAS and LAPACK through a table of pointers and links neither.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(io|linalg/[a-z]+)/")
add_library(ridgeback_core STATIC ${sources})
compile_by_folder(ridgeback_core)
target_include_directories(ridgeback_core
                           PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
                           PRIVATE .)
target_include_directories(ridgeback_core SYSTEM PRIVATE ${BOOST_HEADERS})
target_compile_features(ridgeback_core PUBLIC cxx_std_20)
target_compile_definitions(ridgeback_core PUBLIC RIDGEBACK_VERSION="${PROJECT_VERSION}"
                           PRIVATE EIGEN_DONT_PARALLELIZE)
target_link_libraries(ridgeback_core PUBLIC Eigen3::Eigen
                      PRIVATE Threads::Threads ${CMAKE_DL_LIBS}
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
include(report/embed.cmake)
target_sources(ridgeback_core PRIVATE linalg/kernels/dispatch.cpp)
include(linalg/cuda/cuda.cmake)
# Double-double arithmetic and the lab's draws rely on each operation being rounded as written.
target_compile_options(ridgeback_core PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
target_compile_options(ridgeback_core PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)

# The vector kernels, once for each instruction set; one is chosen at run time.
function(add_kernels set)
  set(kernels products transforms reductions extended pairwise sparse)
  list(TRANSFORM kernels REPLACE ".+" "linalg/kernels/\\0.cpp")
  add_library(ridgeback_${set} OBJECT ${kernels})
  target_include_directories(ridgeback_${set} PRIVATE .)
  target_compile_definitions(ridgeback_${set} PRIVATE RIDGEBACK_SET=${set})
  target_compile_options(ridgeback_${set} PRIVATE
                         -O3 -fno-math-errno -ffp-contract=fast -Wno-psabi ${ARGN})
  target_sources(ridgeback_core PRIVATE $<TARGET_OBJECTS:ridgeback_${set}>)
endfunction()
set_source_files_properties(linalg/kernels/extended.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -march=x86-64-v3)
  add_kernels(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()

# What a host with a BLAS of its own links beside the core.
add_library(ridgeback_borrowed_blas OBJECT linalg/linked/borrowed.cpp)
target_include_directories(ridgeback_borrowed_blas PRIVATE . ${PROJECT_SOURCE_DIR}/include)

# What C++ programs link: the core and OpenBLAS.
set(BLA_VENDOR OpenBLAS)
find_package(LAPACK)
if(LAPACK_FOUND)
  add_library(ridgeback_openblas STATIC linalg/linked/openblas.cpp)
  target_include_directories(ridgeback_openblas PRIVATE .)
  add_library(ridgeback INTERFACE)
  target_link_libraries(ridgeback INTERFACE ridgeback_core ridgeback_openblas LAPACK::LAPACK)
  add_library(ridgeback::ridgeback ALIAS ridgeback)
endif()
