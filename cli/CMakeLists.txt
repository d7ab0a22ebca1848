find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
# Where GNU libiconv is installed, its header hides the C library's.
find_library(GNU_ICONV iconv)
if(GNU_ICONV)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv REQUIRED)
find_package(indicators REQUIRED)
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
                      Iconv::Iconv ZLIB::ZLIB zstd::libzstd)
