set(sources adler32 crc32 deflate inffast inflate inftrees trees zutil)
list(TRANSFORM sources REPLACE "(.+)" "${ZLIB_DIR}/\\1.c")
guest_library(zlib SOURCES ${sources} FLAGS -DNO_GZCOMPRESS -DHAVE_UNISTD_H HEADERS ${ZLIB_DIR})
