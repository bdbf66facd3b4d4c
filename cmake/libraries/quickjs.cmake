# EMSCRIPTEN picks a switch over computed gotos, which wasm lacks.
guest_library(quickjs
  SOURCES ${ROOT}/guest/js/engine/engine.c ${ROOT}/guest/js/engine/numbers.c ${ROOT}/guest/js/engine/regexp.c
          ${QUICKJS_DIR}/libunicode.c
  FLAGS -D_GNU_SOURCE -DEMSCRIPTEN -DNDEBUG
  HEADERS ${QUICKJS_DIR})
