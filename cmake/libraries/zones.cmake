guest_assets(zones ${TZDATA_DIR}/zones)
