/* Links a file in as the bytes from `name` to `name`_end. The build passes its folder to the assembler. */
.macro embed name, file
    .balign 4096
    .globl \name, \name\()_end
    .hidden \name, \name\()_end
\name:
    .incbin "\file"
\name\()_end:
    .size \name, . - \name
.endm

    .section .note.GNU-stack, "", @progbits
