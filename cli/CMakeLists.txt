find_package(CLI11 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(FastFloat 8.1 REQUIRED)  # The first with integer_times_pow10.
find_package(fmt REQUIRED)
# Where GNU libiconv is installed, its header hides the C library's.
find_library(GNU_ICONV iconv)
if(GNU_ICONV)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv REQUIRED)
find_package(indicators REQUIRED)
find_package(minizip REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)

# The file readers are built here so that the library and the Python package need none of this.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/src/io/*.cpp)
add_executable(ridgeback_cli ${sources})
set_target_properties(ridgeback_cli PROPERTIES OUTPUT_NAME ridgeback)
target_include_directories(ridgeback_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ridgeback_cli PRIVATE ridgeback::ridgeback
                      CLI11::CLI11 FastFloat::fast_float fmt::fmt indicators::indicators
                      nlohmann_json::nlohmann_json
                      Iconv::Iconv ZLIB::ZLIB zstd::libzstd MINIZIP::minizip
                      EXPAT::EXPAT ${CMAKE_DL_LIBS})

# Arrow's library is slow to load, so it is behind a module that only Parquet and Feather call for.
find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
file(GLOB arrow_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/arrow/*.cpp)
add_library(ridgeback_arrow MODULE ${arrow_sources})
set_target_properties(ridgeback_arrow PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(ridgeback_arrow PRIVATE
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ridgeback_arrow PRIVATE Arrow::arrow_shared Parquet::parquet_shared)
add_dependencies(ridgeback_cli ridgeback_arrow)
set_target_properties(ridgeback_cli PROPERTIES BUILD_RPATH $ORIGIN)
