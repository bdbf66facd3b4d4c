#include "embed.inc"

    .section .text.guest, "ax", @progbits
    embed embedded_code, guest.cwasm

    .section .rodata.guest, "a", @progbits
    embed embedded_image, guest.image
