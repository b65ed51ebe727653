# Embeds each file in a subfolder here as a string: rollover/ask.md becomes template_rollover_ask_md,
# declared in "templates/rollover.h".
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(FILTER files INCLUDE REGEX "/")
list(FILTER files EXCLUDE REGEX "__pycache__|\\.d\\.ts$|(^|/)\\.")

foreach(file ${files})
  string(MAKE_C_IDENTIFIER "template_${file}" symbol)
  string(REGEX REPLACE "/.*" "" group ${file})
  list(APPEND groups ${group})
  string(APPEND declarations_${group} "extern const char ${symbol}[];\n")
  add_custom_command(
    OUTPUT ${symbol}.c
    COMMAND ${CMAKE_COMMAND} -DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/${file} -DSYMBOL=${symbol}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  list(APPEND sources ${symbol}.c)
endforeach()

set(headers ${PROJECT_BINARY_DIR}/include/templates)
list(REMOVE_DUPLICATES groups)
foreach(group ${groups})
  file(CONFIGURE OUTPUT ${headers}/templates/${group}.h
       CONTENT "#pragma once\n${declarations_${group}}")
endforeach()

add_library(templates STATIC ${sources})
target_include_directories(templates PUBLIC ${headers})
