# The CUDA back end, or the stub that says it is absent.
if(NOT RIDGEBACK_CUDA)
  target_sources(ridgeback_core PRIVATE ${CMAKE_CURRENT_LIST_DIR}/absent.cpp)
  return()
endif()

find_package(CUDAToolkit 12.0 REQUIRED)
file(GLOB kernels CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cu)
add_library(ridgeback_cuda_kernels OBJECT ${kernels})
target_include_directories(ridgeback_cuda_kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
# Without fused multiply-adds, as double-double arithmetic needs; memory sets these kernels' pace.
target_compile_options(ridgeback_cuda_kernels PRIVATE --extended-lambda --fmad=false)
set_target_properties(ridgeback_cuda_kernels PROPERTIES CUDA_STANDARD 20)
target_sources(ridgeback_core PRIVATE $<TARGET_OBJECTS:ridgeback_cuda_kernels>
               ${CMAKE_CURRENT_LIST_DIR}/card.cpp ${CMAKE_CURRENT_LIST_DIR}/cuda_backend.cpp)
target_link_libraries(ridgeback_core PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver)
