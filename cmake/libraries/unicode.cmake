file(GLOB asset_helpers CONFIGURE_DEPENDS ${ROOT}/guest/assets/lib/*.mjs)
guest_assets(zones ${TZDATA_DIR}/zones ${ROOT}/guest/assets/lib/varint.mjs)
guest_assets(locales ${CLDR_DIR}/.complete ${asset_helpers})
guest_assets(collation ${CLDR_DIR}/.complete ${asset_helpers})
