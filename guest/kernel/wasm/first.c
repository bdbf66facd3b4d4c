/* What the linker puts before this is libc's. See boundary.c. */
__attribute__((export_name("instrumented_from_here"))) void instrumented_from_here(void)
{
}
