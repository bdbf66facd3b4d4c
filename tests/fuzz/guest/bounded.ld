/* Gathers the code and the variables of the guest and its libraries, for bounded_guest.c. */
SECTIONS {
    .guest_text : {
        guest_text_start = .;
        *native_guest.dir*(.text .text.*)
        *libnative_*.a:*(.text .text.*)
        guest_text_end = .;
    }
} INSERT AFTER .text;

SECTIONS {
    .guest_bss : ALIGN(64) {
        guest_bss_start = .;
        *native_guest.dir*(.bss .bss.*)
        *libnative_*.a:*(.bss .bss.*)
        . = ALIGN(8);
        guest_bss_end = .;
    }
} INSERT AFTER .bss;
