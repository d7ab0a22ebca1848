# Compiles the page's style sheet and script into the core.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css report/page.js)
file(READ report/page.css page_style)
file(READ report/page.js page_script)
configure_file(report/page_assets.hpp.in generated/page_assets.hpp @ONLY)
set_source_files_properties(report/html.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
