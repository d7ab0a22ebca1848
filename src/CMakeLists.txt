find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(nlohmann_json REQUIRED)

# The core calls BLAS and LAPACK through a table of pointers and links neither.
file(GLOB sources CONFIGURE_DEPENDS
     linalg/*.cpp data/*.cpp fit/*.cpp stats/*.cpp lab/*.cpp store/*.cpp report/*.cpp)
add_library(ridgeback_core STATIC ${sources})
target_include_directories(ridgeback_core PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_compile_features(ridgeback_core PUBLIC cxx_std_20)
target_compile_definitions(ridgeback_core PUBLIC RIDGEBACK_VERSION="${PROJECT_VERSION}"
                           PRIVATE EIGEN_DONT_PARALLELIZE)
target_link_libraries(ridgeback_core PUBLIC Eigen3::Eigen
                      PRIVATE OpenMP::OpenMP_CXX nlohmann_json::nlohmann_json)

# What C++ programs link: the core and OpenBLAS.
set(BLA_VENDOR OpenBLAS)
find_package(LAPACK)
if(LAPACK_FOUND)
  add_library(ridgeback_openblas OBJECT linalg/linked/openblas.cpp)
  target_include_directories(ridgeback_openblas PRIVATE .)
  add_library(ridgeback INTERFACE)
  target_link_libraries(ridgeback INTERFACE
                        $<TARGET_OBJECTS:ridgeback_openblas> ridgeback_core LAPACK::LAPACK)
  add_library(ridgeback::ridgeback ALIAS ridgeback)
endif()
