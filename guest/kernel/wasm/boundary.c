/* The linker lays functions out in the order of their object files. Those from here on are left alone by Asyncify, so
 * nothing may wait beneath them. tools/asyncify.mjs finds this export and removes it. */
__attribute__((export_name("uninstrumented_from_here"))) void uninstrumented_from_here(void)
{
}
