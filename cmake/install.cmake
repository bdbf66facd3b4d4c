set(licenses ${CMAKE_BINARY_DIR}/THIRD-PARTY-LICENSES.txt)
add_custom_command(OUTPUT ${licenses} DEPENDS tools/licenses.py ${pins} COMMENT "licence texts" VERBATIM
                   COMMAND ${BUILD_PYTHON} ${ROOT}/tools/licenses.py ${licenses})
add_custom_target(licenses ALL DEPENDS ${licenses})

if(SKBUILD)
  install(FILES ${licenses} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  set_target_properties(library PROPERTIES EXCLUDE_FROM_ALL ON)
  install(TARGETS python DESTINATION hutch)
  install(TARGETS hutch DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)
install(TARGETS hutch library)
install(FILES include/hutch.h TYPE INCLUDE)
install(FILES LICENSE NOTICES.md ${licenses} DESTINATION ${CMAKE_INSTALL_DOCDIR})

# Paths are relative to the file, so that `cmake --install --prefix` needs no second configuration.
file(RELATIVE_PATH to_prefix /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
file(CONFIGURE OUTPUT hutch.pc @ONLY CONTENT [[
prefix=${pcfiledir}/@to_prefix@
libdir=${prefix}@CMAKE_INSTALL_LIBDIR@
includedir=${prefix}@CMAKE_INSTALL_INCLUDEDIR@

Name: hutch
Description: Run model-written JavaScript and shell in WebAssembly, under a policy
Version: @PROJECT_VERSION@
Libs: -L${libdir} -lhutch
Cflags: -I${includedir}
]])
install(FILES ${CMAKE_BINARY_DIR}/hutch.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
