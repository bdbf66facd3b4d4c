#include "commands/files/walk.h"

#include "commands/files/names.h"

typedef struct walk_level {
    folder_entry *entries;
    size_t count, next, path_len;
    file_info info;
} walk_level;

walk walk_start(const char *path, link_policy follow)
{
    walk w = { .follow = follow, .start_len = strlen(path) };
    str_add_text(&w.text, path);
    return w;
}

int stat_as(const char *path, bool follow, file_info *out)
{
    int error = follow ? sys_stat(path, out) : -ENOENT;
    return error == -ENOENT ? sys_lstat(path, out) : error;
}

static void set_step(walk *w, walk_event event)
{
    w->event = event;
    w->path = str_text(&w->text);
    w->depth = w->level_count;
    w->below = w->path + w->start_len;
    w->below += *w->below == '/';
}

static void look(walk *w)
{
    set_step(w, WALK_FILE);
    w->error = stat_as(w->path, w->follow == FOLLOW_ALL || (w->follow == FOLLOW_START && !w->depth), &w->info);
    if (w->error)
        w->event = WALK_NO_INFO;
    else if (w->info.type == FILE_FOLDER)
        w->event = WALK_ENTER;
    for (size_t i = 0; w->event == WALK_ENTER && w->follow == FOLLOW_ALL && i < w->level_count; i++) {
        if (same_file(&w->levels[i].info, &w->info)) {
            w->event = WALK_LOOP;
            w->loop_len = w->levels[i].path_len;
        }
    }
    w->will_enter = w->event == WALK_ENTER;
}

static bool enter(walk *w)
{
    w->will_enter = false;
    walk_level level = { .path_len = w->text.len, .info = w->info };
    ssize_t count = sys_list(w->path, &level.entries);
    if (count < 0) {
        w->event = WALK_UNREADABLE;
        w->error = (int)count;
        return false;
    }
    level.count = (size_t)count;
    if (w->level_count == w->level_capacity) {
        w->level_capacity = w->level_capacity * 2 + 8;
        w->levels = task_resize_array(w->levels, w->level_capacity, sizeof *w->levels);
    }
    w->levels[w->level_count++] = level;
    return true;
}

bool walk_next(walk *w)
{
    task_poll();
    if (!w->has_started) {
        w->has_started = true;
        look(w);
        return true;
    }
    if (w->will_enter && !enter(w))
        return true;
    if (!w->level_count) {
        task_free(w->levels);
        str_free(&w->text);
        return false;
    }
    walk_level *level = &w->levels[w->level_count - 1];
    w->text.len = level->path_len;
    if (level->next == level->count) {
        task_free(level->entries);
        w->info = level->info;
        w->level_count--;
        set_step(w, WALK_LEAVE);
        return true;
    }
    if (w->text.ptr[w->text.len - 1] != '/')
        str_add_char(&w->text, '/');
    str_add_text(&w->text, level->entries[level->next++].name);
    look(w);
    return true;
}

void walk_skip(walk *w)
{
    w->will_enter = false;
}

typedef struct seen_file {
    uint64_t device, inode;
    char *name; /* NULL in a free slot */
} seen_file;

static seen_file *slot_for(const file_set *set, uint64_t device, uint64_t inode)
{
    for (size_t at = (size_t)(inode * 0x9E3779B97F4A7C15U >> 32);; at++) {
        seen_file *slot = &set->slots[at & (set->capacity - 1)];
        if (!slot->name || (slot->device == device && slot->inode == inode))
            return slot;
    }
}

const char *file_set_find(const file_set *set, const file_info *info)
{
    return set->count ? slot_for(set, info->device, info->inode)->name : NULL;
}

const char *file_set_add(file_set *set, const file_info *info, const char *name)
{
    if (set->count * 2 >= set->capacity) {
        file_set old = *set;
        set->capacity = old.capacity ? old.capacity * 2 : 16;
        set->slots = task_zalloc(set->capacity * sizeof *set->slots);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].name)
                *slot_for(set, old.slots[i].device, old.slots[i].inode) = old.slots[i];
        }
        task_free(old.slots);
    }
    seen_file *slot = slot_for(set, info->device, info->inode);
    if (slot->name)
        return slot->name;
    *slot = (seen_file){ info->device, info->inode, task_strdup(name) };
    set->count++;
    return NULL;
}
