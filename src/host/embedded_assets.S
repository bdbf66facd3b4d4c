#include "embed.inc"

    .section .rodata.assets, "a", @progbits
    embed embedded_assets, assets.pack
