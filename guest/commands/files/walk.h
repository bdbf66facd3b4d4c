/* Visiting a tree of files in order of name, without recursion. */
#pragma once

#include "commands/lib/stream.h"

typedef enum { FOLLOW_NONE, FOLLOW_START, FOLLOW_ALL } link_policy;

typedef enum {
    WALK_FILE,       /* anything but a folder. A link that leads nowhere is one too */
    WALK_ENTER,      /* a folder, before what is in it */
    WALK_LEAVE,      /* and after */
    WALK_UNREADABLE, /* in place of WALK_LEAVE, for a folder that cannot be listed; see `error` */
    WALK_NO_INFO,    /* a name that cannot be looked at; see `error` */
    WALK_LOOP,       /* a link has led to a folder that is being visited, whose path is `loop_len` long */
} walk_event;

/* Make one with walk_start(). The first fields describe the current step. */
typedef struct {
    walk_event event;
    const char *path;
    const char *below; /* the part of the path after the start and its slash */
    file_info info;
    size_t depth;
    int error;
    size_t loop_len;

    link_policy follow;
    str text;
    size_t start_len;
    struct walk_level *levels;
    size_t level_count, level_capacity;
    bool has_started, will_enter;
} walk;

walk walk_start(const char *path, link_policy follow);

/* False at the end, when all is freed. Polls. */
bool walk_next(walk *w);

/* After WALK_ENTER: passes over the folder's content, and its WALK_LEAVE. */
void walk_skip(walk *w);

/* stat, or lstat if not `follow` or if the link leads nowhere. */
int stat_as(const char *path, bool follow, file_info *out);

/* Files that have been met, by identity. Zero is an empty set. */
typedef struct {
    struct seen_file *slots;
    size_t count, capacity;
} file_set;

/* The name under which the file was added before. Otherwise adds it under a copy of `name`, and returns NULL. */
const char *file_set_add(file_set *set, const file_info *info, const char *name);
const char *file_set_find(const file_set *set, const file_info *info);
