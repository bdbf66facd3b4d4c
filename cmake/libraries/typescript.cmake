guest_assets(typescript ${GUEST_OUT}/compile.wasm)
