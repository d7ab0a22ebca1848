# The CUDA back end, or the stub that says it is absent.
if(NOT RIDGEBACK_CUDA)
  target_sources(ridgeback_core PRIVATE ${CMAKE_CURRENT_LIST_DIR}/absent.cpp)
  return()
endif()

find_package(CUDAToolkit 12.0 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cu ${CMAKE_CURRENT_LIST_DIR}/c*.cpp)
add_library(ridgeback_cuda OBJECT ${sources})
target_include_directories(ridgeback_cuda PRIVATE
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
# Without fused multiply-adds, as double-double arithmetic needs; memory sets these kernels' pace.
target_compile_options(ridgeback_cuda PRIVATE
                       $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda$<SEMICOLON>--fmad=false>)
set_target_properties(ridgeback_cuda PROPERTIES CUDA_STANDARD 20)
target_sources(ridgeback_core PRIVATE $<TARGET_OBJECTS:ridgeback_cuda>)
target_link_libraries(ridgeback_cuda PRIVATE Eigen3::Eigen CUDA::toolkit)
foreach(library cudart_static cublas cusolver)
  target_link_libraries(ridgeback_core INTERFACE $<LINK_ONLY:CUDA::${library}>)
endforeach()
