# The target `npm`: the core as WebAssembly, and js/dist. It is not a part of `all`, so a wheel's build leaves it out.
set(flags -I${ROOT}/include -I${ROOT}/src -D_GNU_SOURCE -DHUTCH_VERSION="${PROJECT_VERSION}" -Dyyjson_api= -DSODIUM_STATIC
    -DGUEST_STACK_BYTES=${GUEST_STACK_BYTES} -DGUEST_INITIAL_BYTES=${GUEST_INITIAL_BYTES})
foreach(folder ${CORE_LIBRARY_HEADERS})
  list(APPEND flags -isystem${folder})
endforeach()
set(library_flags ${CORE_LIBRARY_FLAGS})
list(REMOVE_ITEM library_flags -DHAVE_TI_MODE -DHAVE_INLINE_ASM)
# Every browser downloads this, and yyjson's forced inlining would be a tenth of it.
list(APPEND library_flags -Dyyjson_inline=inline -DYYJSON_DISABLE_NON_STANDARD=1)

file(GLOB sources CONFIGURE_DEPENDS src/wasm/*.c)
list(APPEND sources ${CORE_SOURCES})
list(REMOVE_ITEM sources ${ROOT}/src/core/assets.c)
set(core_objects)
wasm_compile(core_objects core SOURCES ${sources} FLAGS -Os ${flags} ${WARNINGS})
wasm_compile(core_objects core SOURCES ${CORE_LIBRARY_SOURCES} FLAGS -Os -w ${flags} ${library_flags})

# Beside those that src/wasm marks FOR_JS.
set(exports mem_alloc mem_free buf_extend guest_put_heap_back hutch_approve hutch_check_address hutch_condition
    hutch_data_free hutch_data_get hutch_describe hutch_file_apply hutch_file_changes hutch_file_list hutch_file_original
    hutch_file_read hutch_file_remove hutch_file_write hutch_interrupt hutch_log hutch_pending hutch_reject hutch_reply
    hutch_reply_error hutch_result_exit_code hutch_result_free hutch_result_get hutch_result_status hutch_sandbox_free
    hutch_save hutch_settle hutch_token_inspect hutch_token_keygen)
list(TRANSFORM exports PREPEND -Wl,--export=)
# With at most 2 GB, an address is a positive number in JavaScript.
add_custom_command(OUTPUT ${GUEST_OUT}/core.wasm DEPENDS ${core_objects} COMMENT "wasm: link the core" VERBATIM
  COMMAND ${ZIG_ENV} ${ZIG_CC} ${WASM_TARGET} -s -mexec-model=reactor -Wl,-z,stack-size=1048576 -Wl,--max-memory=2147418112
          -Wl,--import-symbols ${exports} ${core_objects} -o ${GUEST_OUT}/core.wasm)

set(JS ${ROOT}/js)
add_custom_command(OUTPUT ${JS}/node_modules/.package-lock.json DEPENDS ${JS}/package-lock.json WORKING_DIRECTORY ${JS}
  COMMENT "npm: install" VERBATIM COMMAND npm ci --silent --ignore-scripts --no-audit --no-fund --include=dev)
add_custom_target(npm-install DEPENDS ${JS}/node_modules/.package-lock.json)

set(made ${GUEST_OUT}/core.wasm ${GUEST_OUT}/guest.wasm ${GUEST_OUT}/guest.image ${GUEST_OUT}/assets.pack)
file(GLOB_RECURSE package_sources CONFIGURE_DEPENDS js/src/* js/scripts/*)
add_custom_command(OUTPUT ${JS}/dist/node.js COMMENT "npm: js/dist" VERBATIM
  DEPENDS ${made} ${package_sources} ${JS}/node_modules/.package-lock.json ${JS}/package.json ${JS}/tsconfig.json
          ${CMAKE_BINARY_DIR}/THIRD-PARTY-LICENSES.txt
  COMMAND node ${JS}/scripts/build.mjs ${CMAKE_BINARY_DIR} ${GUEST_STACK_BYTES})
add_custom_target(npm DEPENDS ${JS}/dist/node.js)
add_dependencies(npm npm-install licenses)
