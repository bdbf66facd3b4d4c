# The targets in tests/fuzz, as two programs: one for the core and one for the guest. Each is built twice. mutate-NAME
# reuses the tests' sanitized objects. fuzz-NAME is compiled by clang, which nothing else needs, and has libFuzzer.
set(fuzz_shared tests/fuzz/extremes.c tests/fuzz/fuzz.c tests/fuzz/surroundings.c)
file(GLOB fuzz_core CONFIGURE_DEPENDS tests/fuzz/core/*.c)
file(GLOB fuzz_guest CONFIGURE_DEPENDS tests/fuzz/guest/*.c)
set_source_files_properties(${fuzz_guest} PROPERTIES COMPILE_OPTIONS "${GUEST_FLAGS}")
list(APPEND fuzz_guest ${ROOT}/tests/native/fiber.c)

set(surroundings platform_wall_ms platform_monotonic_ns platform_cpu_ns platform_nap platform_entropy)
set(core_link ${surroundings} platform_folder_open platform_path_stat platform_path_read_link platform_path_list
              platform_path_open platform_file_stat platform_file_read)
set(guest_link ${surroundings} malloc calloc realloc free malloc_usable_size fiber_new fiber_free fiber_resume shell_run)
list(TRANSFORM core_link PREPEND -Wl,--wrap=)
list(TRANSFORM guest_link PREPEND -Wl,--wrap=)
list(APPEND guest_link -Wl,-T,${ROOT}/tests/fuzz/guest/bounded.ld)

add_executable(mutate-core EXCLUDE_FROM_ALL tests/fuzz/mutate.c ${fuzz_shared} ${fuzz_core})
target_link_libraries(mutate-core PRIVATE checked_core support)
target_link_options(mutate-core PRIVATE ${core_link})
add_executable(mutate-guest EXCLUDE_FROM_ALL tests/fuzz/mutate.c ${fuzz_shared} ${fuzz_guest})
target_link_libraries(mutate-guest PRIVATE native_guest native_core support ${NATIVE_LIBRARIES})
target_link_options(mutate-guest PRIVATE ${guest_link})
set_target_properties(mutate-core mutate-guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzz)

# Compiles each of SOURCES with clang, and appends the objects to the list named `into`. Its check of pointer overflow
# is left to gcc, since it also objects to NULL + 0, which every compiler allows and the next C standard defines.
function(clang_compile into folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;FLAGS")
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/fuzz/${folder})
  foreach(source ${arg_SOURCES})
    cmake_path(ABSOLUTE_PATH source)
    string(REGEX MATCH "[^/]+/[^/]+$" name ${source})
    string(REPLACE "/" "-" name ${name})
    set(object ${CMAKE_BINARY_DIR}/fuzz/${folder}/${name}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMENT "clang: ${name}" VERBATIM
      COMMAND_EXPAND_LISTS
      COMMAND ${CMAKE_C_COMPILER_LAUNCHER} clang -std=gnu11 -w -O1 -gline-tables-only ${SANITIZE}
              -fno-sanitize=pointer-overflow ${arg_FLAGS}
              "-I$<JOIN:$<TARGET_PROPERTY:settings,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
              "-D$<JOIN:$<TARGET_PROPERTY:settings,INTERFACE_COMPILE_DEFINITIONS>,;-D>"
              -MD -MF ${object}.d -c ${source} -o ${object})
    list(APPEND ${into} ${object})
  endforeach()
  set(${into} ${${into}} PARENT_SCOPE)
endfunction()

set(traced -fsanitize=fuzzer-no-link)
clang_compile(core_fuzz_objects core.dir SOURCES ${CORE_SOURCES} FLAGS ${traced})
clang_compile(core_fuzz_objects core.dir SOURCES ${NATIVE_HOST} ${fuzz_shared} ${fuzz_core})
clang_compile(guest_fuzz_objects native_guest.dir SOURCES ${GUEST_SOURCES} ${GUEST_OUT}/tables.c FLAGS ${traced} ${GUEST_FLAGS})
clang_compile(guest_fuzz_objects native_core.dir SOURCES ${CORE_SOURCES} ${NATIVE_HOST} FLAGS -DHUTCH_NATIVE_GUEST)
clang_compile(guest_fuzz_objects guest.dir SOURCES ${fuzz_shared} ${fuzz_guest} FLAGS -DHUTCH_NATIVE_GUEST ${GUEST_FLAGS})

set(core_archives core_libraries)
set(guest_archives core_libraries ${NATIVE_LIBRARIES})
foreach(name core guest)
  list(TRANSFORM ${name}_archives REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archives)
  add_custom_command(OUTPUT fuzz/fuzz-${name} COMMENT "clang: link fuzz-${name}" VERBATIM COMMAND_EXPAND_LISTS
    DEPENDS ${${name}_fuzz_objects} ${${name}_archives} embedded_assets $<TARGET_OBJECTS:embedded_assets>
    COMMAND clang++ ${SANITIZE} -fsanitize=fuzzer -Wl,--gc-sections,-u,LLVMFuzzerCustomMutator ${${name}_link} ${${name}_fuzz_objects} $<TARGET_OBJECTS:embedded_assets> ${archives}
            -o fuzz/fuzz-${name})
  add_custom_target(fuzz_${name} DEPENDS ${CMAKE_BINARY_DIR}/fuzz/fuzz-${name})
endforeach()
