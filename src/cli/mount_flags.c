#include "cli/mount_flags.h"

#include "cli/cli.h"

#include <stdlib.h>

/* Reads from the right, since the host's path may have colons. Cuts `text` into its parts. */
static bool parse(char *text, hutch_mount *out)
{
    static const char *const modes[] = { [HUTCH_MOUNT_READ_ONLY] = ":ro",
                                         [HUTCH_MOUNT_READ_WRITE] = ":rw",
                                         [HUTCH_MOUNT_OVERLAY] = ":overlay" };
    *out = (hutch_mount){ sizeof *out, .host_path = text };
    char *colon = strrchr(text, ':');
    for (size_t mode = 0; colon && mode < COUNT(modes); mode++) {
        if (strcmp(colon, modes[mode]) == 0) {
            out->mode = mode;
            *colon = 0;
        }
    }
    colon = strrchr(text, ':');
    if (!colon || colon == text || colon[1] != '/')
        return false;
    *colon = 0;
    out->path = colon + 1;
    return true;
}

hutch_mount *mounts_parse(const string_list *given)
{
    size_t size = 1;
    for (size_t i = 0; i < given->count; i++)
        size += sizeof(hutch_mount) + strlen(given->at[i]) + 1;
    hutch_mount *list = malloc(size);
    if (!list) {
        complain("out of memory");
        return NULL;
    }
    char *text = (char *)(list + given->count);
    for (size_t i = 0; i < given->count; i++) {
        size_t len = strlen(given->at[i]) + 1;
        if (!parse(memcpy(text, given->at[i], len), &list[i])) {
            complain(
                "--mount takes HOST:GUEST, then perhaps :rw or :overlay, as in --mount ./out:/out:rw, but got \"%s\"",
                given->at[i]);
            free(list);
            return NULL;
        }
        text += len;
    }
    return list;
}
