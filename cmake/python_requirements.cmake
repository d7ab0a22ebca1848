# Under pip, the header-only libraries are Python packages, whose folder is on the search path.
find_path(cmeel NAMES cmeel.prefix REQUIRED)
list(PREPEND CMAKE_PREFIX_PATH ${cmeel}/cmeel.prefix)
find_path(json_headers NAMES nlohmann/json.hpp PATH_SUFFIXES nlohmann_json/include REQUIRED)
add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${json_headers})
