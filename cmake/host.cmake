# The library, the command and the Python module.
find_package(Threads REQUIRED)
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS src/core/*.c)
file(GLOB HOST_SOURCES CONFIGURE_DEPENDS src/host/*.c)
file(GLOB_RECURSE CLI_SOURCES CONFIGURE_DEPENDS src/cli/*.c)

include(cmake/core_libraries.cmake)
add_library(core_libraries STATIC ${CORE_LIBRARY_SOURCES})
target_include_directories(core_libraries PRIVATE ${CORE_LIBRARY_HEADERS})
target_compile_options(core_libraries PRIVATE -w -ffunction-sections -fdata-sections ${CORE_LIBRARY_FLAGS})

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE include src)
target_include_directories(settings SYSTEM INTERFACE ${CORE_LIBRARY_HEADERS} ${WASMTIME_DIR}/include)
target_compile_definitions(settings INTERFACE _GNU_SOURCE HUTCH_VERSION="${PROJECT_VERSION}" "yyjson_api=" SODIUM_STATIC
  GUEST_STACK_BYTES=${GUEST_STACK_BYTES} GUEST_INITIAL_BYTES=${GUEST_INITIAL_BYTES})
target_compile_options(settings INTERFACE "$<$<COMPILE_LANGUAGE:C>:${WARNINGS}>" -ffunction-sections -fdata-sections
                       -ffile-prefix-map=${ROOT}/=)
target_link_options(settings INTERFACE -Wl,--gc-sections -Wl,--exclude-libs,ALL -Wl,-z,noexecstack -Wl,--as-needed)

add_library(embedded OBJECT src/host/embedded.S)
target_compile_options(embedded PRIVATE -Wa,-I${GUEST_OUT})
set_source_files_properties(src/host/embedded.S PROPERTIES
  OBJECT_DEPENDS "${GUEST_OUT}/guest.cwasm;${GUEST_OUT}/guest.image")

add_library(embedded_assets OBJECT src/host/embedded_assets.S)
target_compile_options(embedded_assets PRIVATE -Wa,-I${GUEST_OUT})
set_source_files_properties(src/host/embedded_assets.S PROPERTIES OBJECT_DEPENDS ${GUEST_OUT}/assets.pack)

add_library(engine INTERFACE)
target_link_libraries(engine INTERFACE $<TARGET_OBJECTS:embedded> ${WASMTIME_DIR}/libhutch_runtime.a)
add_dependencies(engine embedded)

add_library(support INTERFACE)
target_link_libraries(support INTERFACE $<TARGET_OBJECTS:embedded_assets> core_libraries Threads::Threads m
                      ${CMAKE_DL_LIBS})
add_dependencies(support embedded_assets)

add_library(objects OBJECT ${CORE_SOURCES} ${HOST_SOURCES})
target_link_libraries(objects PUBLIC settings)
# These only write text for the model, so their size matters more than their speed.
set_source_files_properties(src/core/tools/catalogue.c src/core/tools/describe.c src/core/tools/overview.c
                            src/core/tools/typescript.c PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

add_library(library SHARED)
target_link_libraries(library PRIVATE objects engine support)
set_target_properties(library PROPERTIES OUTPUT_NAME hutch VERSION ${PROJECT_VERSION} SOVERSION 0)
# The watchdog's thread and the signal handlers point into the library, so it may never be unloaded.
target_link_options(library PRIVATE -Wl,-z,nodelete -Wl,--strip-debug)

add_library(command OBJECT ${CLI_SOURCES})
target_link_libraries(command PUBLIC settings)
add_executable(hutch)
target_link_libraries(hutch PRIVATE command objects engine support)
target_link_options(hutch PRIVATE -static-libgcc -s)

if(HUTCH_PYTHON OR SKBUILD)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  file(GLOB python_sources CONFIGURE_DEPENDS python/native/*.c)
  add_library(python MODULE ${python_sources})
  target_include_directories(python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
  target_link_libraries(python PRIVATE objects engine support)
  target_link_options(python PRIVATE -static-libgcc -Wl,--strip-debug -Wl,--version-script=${ROOT}/python/native/exports.map)
  set_target_properties(python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so)
endif()
