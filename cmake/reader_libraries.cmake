# What the file readers link, and with them a program that uses them.
find_package(EXPAT REQUIRED)
find_package(fmt REQUIRED)
# Where GNU libiconv is installed, its header hides the C library's.
find_library(GNU_ICONV iconv)
if(GNU_ICONV)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv REQUIRED)
find_package(minizip REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
