/* Tokens and keys on the command line. Each is given as itself, or as a file that holds it. */
#pragma once

#include "cli/flags.h"

/* `word` itself if it starts with `prefix`; otherwise the content of that file. Complains if it fails. */
bool credential_read(const char *word, const char *prefix, buf *out);

typedef struct {
    buf token;
    buf texts;         /* keys and ids, each with a NUL after it */
    const char **list; /* into `texts` */
} credentials;

/* Sets the token, trusted keys, audience and revoked ids of *options, which then points into *out.
 * Complains if it fails. Call credentials_free() either way. */
bool credentials_read(const settings *given, credentials *out, hutch_options *options);
void credentials_free(credentials *c);
