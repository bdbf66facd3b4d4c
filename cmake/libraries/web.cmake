guest_assets(encodings ${GUEST_OUT}/compile.wasm)
guest_assets(web-streams ${GUEST_OUT}/compile.wasm guest/js/lib/globals.js)
