guest_assets(encodings ${GUEST_OUT}/compile.wasm)
