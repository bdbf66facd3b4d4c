set(sources ascii regcomp regerror regexec regparse regsyntax st unicode unicode_fold1_key unicode_fold2_key
            unicode_fold3_key unicode_unfold_key utf8)
list(TRANSFORM sources REPLACE "(.+)" "${ONIGURUMA_DIR}/\\1.c")
guest_library(oniguruma
  SOURCES ${sources} ${ROOT}/guest/vendor/oniguruma/encodings.c
  FLAGS -Os -DNDEBUG -DONIG_DISABLE_DIRECT_THREADING -I${ROOT}/guest/vendor/oniguruma -I${ROOT}/guest
  HEADERS ${ONIGURUMA_DIR})
