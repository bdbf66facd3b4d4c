# Sets a variable for each part that tools/deps.py provides.
execute_process(COMMAND ${BUILD_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/tools/deps.py
                OUTPUT_VARIABLE places RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "The dependencies are not ready: see the message above.")
endif()
cmake_language(EVAL CODE "${places}")

file(GLOB pins CONFIGURE_DEPENDS tools/deps.py package*.json patches/*.patch engine/*/Cargo.* engine/*/src/*.rs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pins})
