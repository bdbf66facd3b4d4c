/* The build passes the folder of these files to the assembler. */
.macro embed name, file
    .balign 4096
    .globl \name, \name\()_end
    .hidden \name, \name\()_end
\name:
    .incbin "\file"
\name\()_end:
.endm

#ifndef HUTCH_NATIVE_GUEST
    .section .text.guest, "ax", @progbits
    embed embedded_code, guest.cwasm

    .section .rodata.guest, "a", @progbits
    embed embedded_image, guest.image
#endif

    .section .rodata.assets, "a", @progbits
    embed embedded_assets, assets.pack

    .section .note.GNU-stack, "", @progbits
