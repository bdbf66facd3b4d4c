/* The one way from a path to a node. */
#pragma once

#include "core/files/tree.h"

/* What to do when the last part of the path is a symbolic link. */
typedef enum {
    LAST_FOLLOW,
    LAST_KEEP,  /* follow it only if a slash comes after it, as lstat does */
    LAST_ENTRY, /* the operation is on the name itself: never follow it, and leave a slash for the caller to judge */
} last_part;

/* Where a path leads. It lasts until the next change. */
typedef struct {
    node *folder; /* holds the name */
    bytes name;   /* may be "." or "..", and is empty for "/" */
    node *node;   /* NULL if the folder lacks the name */
    bool slash;   /* the path ends in a slash, so it means a folder */
} place;

enum { MOST_LINKS = 40 };

/* What is left of the path, and of each link's target that is being followed. Each starts at a name, and none is empty.
 */
typedef struct {
    bytes rest[MOST_LINKS + 1];
    size_t depth;
} path_walk;

void walk_push(path_walk *w, bytes path);

/* Takes the next name, and tells whether a slash follows it. */
bytes walk_part(path_walk *w, bool *slash);

/* From a folder to what it has under a name, or NULL. */
wasi_error tree_step(const files *f, node *folder, bytes name, node **out);

/* How an open treats the last part of its path. */
last_part open_last_part(bytes path, open_request request);

/* Refuses a path that is empty, too long or holds a NUL. */
wasi_error path_check(bytes path);

/* Succeeds when only the last part is missing. */
wasi_error resolve(files *f, bytes path, last_part last, place *out);

/* As resolve(), but the last part must exist too. */
wasi_error resolve_existing(files *f, bytes path, last_part last, place *out);

/* False for "/", "." and "..", which cannot be made, removed or renamed. */
bool place_is_entry(const place *p);

/* Whether the caller may add, remove and rename entries in the place's folder. */
wasi_error place_check_change(const files *f, const place *p);
