# The builds of ./dev sanitize and ./dev fuzz: clang, with the tools of tools/sanitizers.yml, which
# are installed in RIDGEBACK_SANITIZER_TOOLS. The assertions of Eigen and libstdc++ stay on.

if(RIDGEBACK_SANITIZE STREQUAL address)
  # One build serves the tests and the fuzzers, which link what the command line links.
  set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)
  set(checks -fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link -fno-sanitize-recover=all)
  add_compile_options(-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uninstrumented.txt
                      -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uninstrumented.txt)
elseif(RIDGEBACK_SANITIZE STREQUAL thread)
  set(checks -fsanitize=thread)
else()
  message(FATAL_ERROR "RIDGEBACK_SANITIZE is ${RIDGEBACK_SANITIZE}; give address or thread")
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
add_compile_options(${checks} -w)
add_link_options(${checks} --ld-path=${RIDGEBACK_SANITIZER_TOOLS}/bin/ld.lld)
add_link_options(LINKER:-rpath,${CMAKE_PREFIX_PATH}/lib)  # As the environment's GCC does by itself.
