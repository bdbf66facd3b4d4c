cmake_minimum_required(VERSION 3.24)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")

# Before project(), so that one message names every build tool that is missing.
find_program(BUILD_PYTHON NAMES python3 python REQUIRED)
include(cmake/dependencies.cmake)

project(hutch VERSION ${version} LANGUAGES C ASM)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "hutch builds for Linux on x86-64. On another system, build it in a Linux container or VM.")
endif()

option(HUTCH_WERROR "Treat warnings as errors" OFF)
option(HUTCH_PYTHON "Build the Python module, as a wheel's build does" OFF)
option(HUTCH_TESTS "Offer the targets of the C tests" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE -O2)

set(WARNINGS -Wall -Wextra -Wshadow -Wvla -Wundef -Wstrict-prototypes -Wno-unused-parameter
             -Wno-missing-field-initializers -Wno-format-truncation $<$<BOOL:${HUTCH_WERROR}>:-Werror>)

# The guest's linear memory starts with its main stack. The booted image follows.
math(EXPR GUEST_STACK_BYTES "5 << 20")
math(EXPR GUEST_INITIAL_BYTES "8 << 20")

include(cmake/guest.cmake)
include(cmake/host.cmake)
include(cmake/install.cmake)
include(cmake/npm.cmake)
if(HUTCH_TESTS)
  include(cmake/tests.cmake)
endif()
