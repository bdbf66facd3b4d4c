# The guest: C -> wasm -> Asyncify -> machine code, and its assets and booted image.
set(GUEST_OUT ${CMAKE_BINARY_DIR}/guest)
set(ROOT ${CMAKE_CURRENT_SOURCE_DIR})
set(ZIG_ENV ${CMAKE_COMMAND} -E env ZIG_GLOBAL_CACHE_DIR=${ZIG_CACHE} ZIG_LOCAL_CACHE_DIR=${ZIG_CACHE})
set(WASM_TARGET --target=wasm32-wasi -mcpu=lime1+simd128+bulk_memory -O2 -g0 -fno-sanitize=all -fno-stack-protector)
set(NODE ${CMAKE_COMMAND} -E env HUTCH_NODE_MODULES=${NODE_MODULES} HUTCH_TZDATA=${TZDATA_DIR}
         HUTCH_CLDR=${CLDR_DIR} node)
file(GLOB tool_modules CONFIGURE_DEPENDS tools/lib/*.mjs)

# Compiles each of SOURCES to wasm, and appends the objects to the list named `into`.
function(wasm_compile into folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;FLAGS")
  file(MAKE_DIRECTORY ${GUEST_OUT}/${folder})
  foreach(source ${arg_SOURCES})
    string(REGEX MATCH "[^/]+/[^/]+$" name ${source})
    string(REPLACE "/" "-" name ${name})
    set(object ${GUEST_OUT}/${folder}/${name}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMENT "wasm: ${name}" VERBATIM
      COMMAND_EXPAND_LISTS
      COMMAND ${ZIG_ENV} ${CMAKE_C_COMPILER_LAUNCHER} ${ZIG_CC} ${WASM_TARGET} -std=gnu11 -ffile-prefix-map=${ROOT}/=
              ${arg_FLAGS} -MD -MF ${object}.d -c ${source} -o ${object})
    list(APPEND ${into} ${object})
  endforeach()
  set(${into} ${${into}} PARENT_SCOPE)
endfunction()

# Another project's code in the guest. Nothing may wait beneath it. Our code may include from HEADERS.
macro(guest_library name)
  cmake_parse_arguments(${name} "" "" "SOURCES;FLAGS;HEADERS" ${ARGN})
  list(APPEND GUEST_LIBRARIES ${name})
  foreach(folder ${${name}_HEADERS})
    list(APPEND GUEST_FLAGS -isystem${folder})
    list(APPEND ${name}_FLAGS -isystem${folder})
  endforeach()
  wasm_compile(${name}_OBJECTS ${name} SOURCES ${${name}_SOURCES} FLAGS -w ${${name}_FLAGS})
endmacro()

# Builds a part of the asset pack with guest/assets/NAME.mjs. The other arguments are files that it reads.
function(guest_assets name)
  set(part ${GUEST_OUT}/${name}.part)
  add_custom_command(OUTPUT ${part} COMMENT "assets: ${name}" VERBATIM
    DEPENDS guest/assets/${name}.mjs tools/pack.mjs ${tool_modules} package-lock.json ${ARGN}
    COMMAND ${NODE} ${ROOT}/tools/pack.mjs part ${part} ${ROOT}/guest/assets/${name}.mjs ${GUEST_OUT}/compile.wasm)
  set(ASSET_PARTS ${ASSET_PARTS} ${part} PARENT_SCOPE)
endfunction()

file(CONFIGURE OUTPUT ${GUEST_OUT}/zig-clang CONTENT "#!/bin/sh\nexec '${ZIG}' cc \"$@\"\n")
file(CHMOD ${GUEST_OUT}/zig-clang PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
set(ZIG_CC ${GUEST_OUT}/zig-clang)

set(GUEST_FLAGS -D_GNU_SOURCE -I${ROOT}/guest -I${ROOT}/src -I${ROOT}/include)
file(GLOB libraries CONFIGURE_DEPENDS cmake/libraries/*.cmake)
foreach(library ${libraries})
  include(${library})
endforeach()

file(GLOB_RECURSE GUEST_SOURCES CONFIGURE_DEPENDS guest/*.c)
list(FILTER GUEST_SOURCES EXCLUDE REGEX "/guest/(js/engine|kernel/wasm|vendor)/")

add_custom_command(OUTPUT ${GUEST_OUT}/tables.c DEPENDS tools/tables.py ${GUEST_SOURCES} COMMENT "tables" VERBATIM
  COMMAND ${BUILD_PYTHON} ${ROOT}/tools/tables.py ${GUEST_OUT}/tables.c ${GUEST_SOURCES})

set(waiting ${GUEST_SOURCES})
set(never_waiting ${GUEST_SOURCES})
list(FILTER waiting EXCLUDE REGEX "/guest/js/")
list(FILTER never_waiting INCLUDE REGEX "/guest/js/")
list(APPEND waiting ${ROOT}/guest/kernel/wasm/fiber.c)
list(PREPEND never_waiting ${ROOT}/guest/kernel/wasm/boundary.c ${GUEST_OUT}/tables.c)
foreach(in_place_of_libc fmod malloc strtol)
  list(APPEND never_waiting ${ROOT}/guest/kernel/wasm/${in_place_of_libc}.c)
endforeach()
foreach(shared buf decimal map mem suggest utf8)
  list(APPEND never_waiting ${ROOT}/src/core/base/${shared}.c)
endforeach()

# Asyncify and Cranelift multiply code by about four, so only what large inputs pass through is compiled for speed.
set(hot_path "/guest/(kernel|regex|digest)/|/commands/(awk|jq|lib|search|sed)/|/commands/text/(sort|uniq|wc|cut|tr\\.|head|text)")
set(hot ${waiting})
list(FILTER hot INCLUDE REGEX ${hot_path})
list(FILTER waiting EXCLUDE REGEX ${hot_path})
list(PREPEND waiting ${ROOT}/guest/kernel/wasm/first.c)
wasm_compile(objects own SOURCES ${waiting} FLAGS -Os ${GUEST_FLAGS} ${WARNINGS})
wasm_compile(objects own SOURCES ${hot} ${never_waiting} FLAGS ${GUEST_FLAGS} ${WARNINGS})
foreach(library ${GUEST_LIBRARIES})
  list(APPEND objects ${${library}_OBJECTS})
endforeach()

set(wasm_link ${ZIG_ENV} ${ZIG_CC} ${WASM_TARGET} -g -mexec-model=reactor -Wl,-z,stack-size=${GUEST_STACK_BYTES})
add_custom_command(OUTPUT ${GUEST_OUT}/linked.wasm DEPENDS ${objects} COMMENT "wasm: link" VERBATIM
  COMMAND ${wasm_link} -Wl,--initial-memory=${GUEST_INITIAL_BYTES} ${objects}
          -o ${GUEST_OUT}/linked.wasm)

wasm_compile(compiler own SOURCES ${ROOT}/guest/js/engine/compile.c FLAGS ${GUEST_FLAGS} ${WARNINGS})
add_custom_command(OUTPUT ${GUEST_OUT}/compile.wasm DEPENDS ${compiler} ${quickjs_OBJECTS} VERBATIM
  COMMENT "wasm: link the bytecode compiler"
  COMMAND ${wasm_link} ${compiler} ${quickjs_OBJECTS} -Wl,--import-symbols -o ${GUEST_OUT}/compile.wasm)

file(GLOB_RECURSE library_modules CONFIGURE_DEPENDS guest/js/lib/*.js)
guest_assets(library ${GUEST_OUT}/compile.wasm ${library_modules})
file(GLOB packages CONFIGURE_DEPENDS guest/js/packages/*.js)
guest_assets(packages ${GUEST_OUT}/compile.wasm guest/js/lib/globals.js ${packages})

add_custom_command(OUTPUT ${GUEST_OUT}/assets.pack DEPENDS ${ASSET_PARTS} COMMENT "assets: join" VERBATIM
  COMMAND ${NODE} ${ROOT}/tools/pack.mjs join ${GUEST_OUT}/assets.pack ${ASSET_PARTS})

# Makes guest.cwasm and guest.image in `folder`. The other arguments go to asyncify.mjs.
function(guest_finish folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/unbooted.wasm ${folder}/guest.wasm COMMENT "wasm: Asyncify" VERBATIM
    DEPENDS ${GUEST_OUT}/linked.wasm tools/asyncify.mjs
    COMMAND ${NODE} ${ROOT}/tools/asyncify.mjs ${GUEST_OUT}/linked.wasm ${folder}/unbooted.wasm ${folder}/guest.wasm ${ARGN})
  add_custom_command(OUTPUT ${folder}/guest.cwasm DEPENDS ${folder}/guest.wasm ${PRECOMPILER} VERBATIM
    COMMENT "wasm: precompile" COMMAND ${PRECOMPILER} ${folder}/guest.wasm ${folder}/guest.cwasm)
  add_custom_command(OUTPUT ${folder}/guest.image COMMENT "wasm: boot" VERBATIM
    DEPENDS ${folder}/unbooted.wasm ${GUEST_OUT}/assets.pack tools/boot.mjs
    COMMAND ${NODE} ${ROOT}/tools/boot.mjs ${folder}/unbooted.wasm ${GUEST_OUT}/assets.pack ${GUEST_STACK_BYTES}
            ${folder}/guest.image)
endfunction()

guest_finish(${GUEST_OUT})
