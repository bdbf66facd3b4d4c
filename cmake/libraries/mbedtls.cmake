# Only its hash functions. guest/vendor comes first, so that our mbedtls/mbedtls_config.h is the one found.
set(sources md5 ripemd160 sha1 sha256 sha3 sha512)
list(TRANSFORM sources REPLACE "(.+)" "${MBEDTLS_DIR}/library/\\1.c")
guest_library(mbedtls SOURCES ${sources} ${ROOT}/guest/vendor/mbedtls/zeroize.c
  HEADERS ${ROOT}/guest/vendor ${MBEDTLS_DIR}/include)
