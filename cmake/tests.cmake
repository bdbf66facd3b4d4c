# Nothing here is built unless it is asked for.

# A second real build, for saves to cross to. Its guest also traps if anything waits beneath uninstrumented code.
guest_finish(${GUEST_OUT}/other --asserts)
configure_file(src/host/embedded.S other.S COPYONLY)
set_source_files_properties(${CMAKE_BINARY_DIR}/other.S PROPERTIES COMPILE_OPTIONS "-I${ROOT}/src/host;-Wa,-I${GUEST_OUT}/other"
                            OBJECT_DEPENDS "${GUEST_OUT}/other/guest.cwasm;${GUEST_OUT}/other/guest.image")
add_executable(hutch-other EXCLUDE_FROM_ALL ${CMAKE_BINARY_DIR}/other.S)
target_link_libraries(hutch-other PRIVATE command objects ${WASMTIME_DIR}/libhutch_runtime.a support)

add_executable(journal-cost EXCLUDE_FROM_ALL bench/journal_cost.c)
target_link_libraries(journal-cost PRIVATE objects engine support)

# The rest is built under ASan and UBSan.
set(SANITIZE -fsanitize=address,undefined -fno-sanitize-recover=all)
add_library(sanitized INTERFACE)
target_link_libraries(sanitized INTERFACE settings)
target_compile_options(sanitized INTERFACE ${SANITIZE} -O0 -g1)
target_link_options(sanitized INTERFACE ${SANITIZE})

# An archive, so that a test takes only what it uses, and can put its own allocator or guest in place of ours.
add_library(checked_core STATIC EXCLUDE_FROM_ALL ${CORE_SOURCES} ${HOST_SOURCES})
target_link_libraries(checked_core PUBLIC sanitized)

file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.c tests/model/*.c)
file(GLOB sandbox_sources CONFIGURE_DEPENDS tests/api/*.c tests/abi/*.c tests/faults/*.c)
add_custom_target(c_tests)
enable_testing()
foreach(source ${unit_sources} ${sandbox_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(test_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(test_${name} PRIVATE checked_core $<$<IN_LIST:${source},${sandbox_sources}>:engine> support)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  add_dependencies(c_tests test_${name})
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${ROOT})
endforeach()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tests/faults/injection.h)
file(STRINGS tests/faults/injection.h wrappers REGEX "^WRAP|^[a-z].*__wrap_")
string(REGEX MATCHALL "(WRAP\\(|__wrap_)[a-z_]+" wrappers "${wrappers}")
list(TRANSFORM wrappers REPLACE "^(WRAP\\(|__wrap_)" "-Wl,--wrap=")
target_link_options(test_every_fault PRIVATE ${wrappers})
set_tests_properties(every_fault PROPERTIES COST 100) # so that it starts first

# The soak, as released and under ThreadSanitizer. `make soak` runs them at full length.
add_executable(soak EXCLUDE_FROM_ALL tests/soak/soak.c)
target_link_libraries(soak PRIVATE objects engine support)
add_executable(soak-tsan EXCLUDE_FROM_ALL tests/soak/soak.c ${CORE_SOURCES} ${HOST_SOURCES})
target_compile_options(soak-tsan PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(soak-tsan PRIVATE -fsanitize=thread)
target_link_libraries(soak-tsan PRIVATE settings engine support)
add_dependencies(c_tests soak soak-tsan)
add_test(NAME soak COMMAND soak 30000 3000)
add_test(NAME soak-tsan COMMAND soak-tsan 2000 300)

# The hutch command with the guest as native code, where the sanitizers can see it. See tests/native/guest.c.
file(GLOB native_sources CONFIGURE_DEPENDS tests/native/*.c)
set(NATIVE_HOST src/host/assets.c src/host/audit_file.c src/host/folders.c src/host/lock.c src/host/machine_stack.c
                src/host/state_file.c src/host/system_linux.c)
add_library(native_core OBJECT EXCLUDE_FROM_ALL ${CORE_SOURCES} ${NATIVE_HOST})
target_compile_definitions(native_core PUBLIC HUTCH_NATIVE_GUEST)
target_link_libraries(native_core PUBLIC sanitized)
add_library(native_guest OBJECT EXCLUDE_FROM_ALL ${GUEST_SOURCES} ${GUEST_OUT}/tables.c)
target_link_libraries(native_guest PUBLIC native_core)
set_source_files_properties(${GUEST_SOURCES} ${GUEST_OUT}/tables.c ${native_sources} PROPERTIES
                            COMPILE_OPTIONS "${GUEST_FLAGS}")
foreach(library ${GUEST_LIBRARIES})
  add_library(native_${library} STATIC EXCLUDE_FROM_ALL ${${library}_SOURCES})
  target_compile_options(native_${library} PRIVATE -w -O1 -g1 ${${library}_FLAGS})
  list(APPEND NATIVE_LIBRARIES native_${library})
endforeach()
add_executable(hutch-native EXCLUDE_FROM_ALL ${native_sources} ${CLI_SOURCES})
target_link_libraries(hutch-native PRIVATE native_guest native_core support ${NATIVE_LIBRARIES})

include(cmake/fuzz.cmake)
