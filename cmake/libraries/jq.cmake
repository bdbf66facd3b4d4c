# libjq's source wants the text of its builtins as src/builtin.inc.
file(READ ${JQ_DIR}/src/builtin.jq builtins HEX)
string(REGEX REPLACE "(..)" "0x\\1," builtins ${builtins})
file(CONFIGURE OUTPUT ${GUEST_OUT}/jq/src/builtin.inc CONTENT "${builtins}\n")

# It offers each function of libm that it is told of, and we have them all.
file(STRINGS ${JQ_DIR}/src/libm.h mathematics REGEX "HAVE_")
string(REGEX MATCHALL "HAVE_[A-Z0-9_]+" mathematics "${mathematics}")
list(TRANSFORM mathematics PREPEND -D)

set(glue ${ROOT}/guest/vendor/jq)
guest_library(jq
  SOURCES ${glue}/machine.c ${glue}/compiler.c ${JQ_DIR}/src/lexer.c ${JQ_DIR}/src/parser.c ${JQ_DIR}/src/jv_dtoa.c
          ${JQ_DIR}/vendor/decNumber/decContext.c ${JQ_DIR}/vendor/decNumber/decNumber.c
  FLAGS -Os -include${glue}/system.h -D_GNU_SOURCE -DNDEBUG -fno-strict-aliasing ${mathematics} -I${ROOT}/guest -I${ROOT}/src
        -I${GUEST_OUT}/jq -I${JQ_DIR}/src -I${JQ_DIR}/vendor -I${ONIGURUMA_DIR})
