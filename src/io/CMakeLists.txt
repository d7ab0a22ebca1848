include(${PROJECT_SOURCE_DIR}/cmake/reader_libraries.cmake)
find_package(FastFloat 8.1 REQUIRED)  # The first with integer_times_pow10.

# A library of their own, so that the core builds without any of this.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^arrow/")
add_library(ridgeback_readers STATIC ${sources})
add_library(ridgeback::readers ALIAS ridgeback_readers)
compile_by_folder(ridgeback_readers)
set_target_properties(ridgeback_readers PROPERTIES EXPORT_NAME readers)
target_include_directories(ridgeback_readers PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(ridgeback_readers SYSTEM PRIVATE ${BOOST_HEADERS})
target_link_libraries(ridgeback_readers PUBLIC ridgeback_core
                      PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> fmt::fmt Iconv::Iconv ZLIB::ZLIB
                              zstd::libzstd MINIZIP::minizip EXPAT::EXPAT ${CMAKE_DL_LIBS})

# Arrow's library is slow to load, so it is behind a module that only Parquet and Feather call for.
find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
file(GLOB arrow_sources CONFIGURE_DEPENDS arrow/*.cpp)
add_library(ridgeback_arrow MODULE ${arrow_sources})
set_target_properties(ridgeback_arrow PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(ridgeback_arrow PRIVATE
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ridgeback_arrow PRIVATE Arrow::arrow_shared Parquet::parquet_shared)
add_dependencies(ridgeback_readers ridgeback_arrow)
