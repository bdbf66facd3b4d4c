# The other projects' code that the core is built with.
set(sodium
  crypto_aead/xchacha20poly1305/aead_xchacha20poly1305
  crypto_core/ed25519/ref10/ed25519_ref10
  crypto_core/hchacha20/core_hchacha20
  crypto_generichash/blake2b/ref/blake2b-compress-ref
  crypto_generichash/blake2b/ref/blake2b-ref
  crypto_generichash/blake2b/ref/generichash_blake2b
  crypto_hash/sha256/cp/hash_sha256_cp
  crypto_hash/sha512/cp/hash_sha512_cp
  crypto_onetimeauth/poly1305/donna/poly1305_donna
  crypto_onetimeauth/poly1305/onetimeauth_poly1305
  crypto_sign/ed25519/ref10/keypair
  crypto_sign/ed25519/ref10/open
  crypto_sign/ed25519/ref10/sign
  crypto_stream/chacha20/ref/chacha20_ref
  crypto_stream/chacha20/stream_chacha20
  crypto_verify/verify
  sodium/codecs
  sodium/utils)
list(TRANSFORM sodium REPLACE "(.+)" "${SODIUM_DIR}/\\1.c")

# Only the portable implementations are built, so sodium_init() is not needed. Include <sodium/NAME.h>.
file(CONFIGURE OUTPUT sodium_misuse.c CONTENT "void sodium_misuse(void) { __builtin_trap(); }\n")
set(CORE_LIBRARY_SOURCES ${YYJSON_DIR}/yyjson.c ${zlib_SOURCES} ${sodium} ${CMAKE_BINARY_DIR}/sodium_misuse.c)
set(CORE_LIBRARY_HEADERS ${YYJSON_DIR} ${ZLIB_DIR} ${SODIUM_DIR}/include)
set(CORE_LIBRARY_FLAGS -I${SODIUM_DIR}/include/sodium -Dyyjson_api= -DYYJSON_DISABLE_UTILS=1 -DNO_GZCOMPRESS -DHAVE_UNISTD_H
    -DSODIUM_STATIC -DCONFIGURED=1 -DNATIVE_LITTLE_ENDIAN -DHAVE_TI_MODE -DHAVE_INLINE_ASM -DHAVE_WEAK_SYMBOLS)
