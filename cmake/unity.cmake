# Compiles a target's sources folder by folder, so that Eigen is parsed and each of its templates is
# optimised once for a folder. Names that a file keeps to itself must therefore differ within its
# folder. -DRIDGEBACK_UNITY=OFF compiles each file alone.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RIDGEBACK_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes every included file for a header, in which a type of its own would be a fault.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
