/* hutch._native.Machine, as the files that hold its methods share it. */
#pragma once

#include "native.h"

#include <pthread.h>

typedef struct {
    PyObject ob_base;
    hutch_sandbox *box; /* NULL once freed */
    uint64_t value_bytes, value_depth, wall_ms;
    /* Held for each use of `box`. The rest is guarded by the GIL. */
    pthread_mutex_t lock;
    unsigned long user, user_forks; /* the thread that holds `lock` or 0, and its fork_count */
    bool running, closed;
    PyObject *on_output;
    PyObject *store;     /* of the state, if it is the application's own */
    PyObject *file_hook; /* from file_hook_from_function() */
    PyObject *toolbox;   /* from tools_from_names() */
    PyObject *audit;     /* which holds the function that the sandbox writes to */
    PyThreadState *away; /* of the thread inside hutch_step() */
    PyObject *raised[3]; /* what a callback raised, until hutch_step() returns */
} machine;

extern PyObject *machine_type;

/* Takes `box`, also on failure. */
PyObject *machine_wrap_take(hutch_sandbox *box, const hutch_limits *limits);

/* Each use of self->box goes between these. */
bool machine_enter(machine *self);
void machine_leave(machine *self);

/* Leaves the machine, and gives what the library handed over. */
typedef enum { AS_NONE, AS_TEXT, AS_JSON, AS_BYTES } data_form;
PyObject *machine_leave_with(machine *self, hutch_status status, hutch_data *data, const hutch_error *err,
                             data_form form);

/* audit.c */
PyObject *open_audit(PyObject *module, PyObject *args);
PyObject *audit_last_hash(PyObject *module, PyObject *capsule);
hutch_audit *audit_of(PyObject *capsule);

PyObject *machine_step(machine *self, PyObject *unused);
PyObject *machine_reply(machine *self, PyObject *const *args, Py_ssize_t count);

/* serve.c */
PyObject *machine_serve(machine *self, PyObject *args);

/* files.c */
PyObject *machine_read_file(machine *self, PyObject *path);
PyObject *machine_list_files(machine *self, PyObject *path);
PyObject *machine_write_file(machine *self, PyObject *args);
PyObject *machine_remove_file(machine *self, PyObject *path);
PyObject *machine_read_original(machine *self, PyObject *path);
PyObject *machine_file_changes(machine *self, PyObject *unused);
PyObject *machine_apply_changes(machine *self, PyObject *unused);

/* mounts.c. Either object may be NULL. */

/* `mounts` is a tuple of (path, host path, mode). Release options->mounts with PyMem_Free(). */
bool mounts_from_tuple(PyObject *mounts, hutch_options *options);

/* options->file_effect_user becomes a new reference, which must outlive the sandbox. It does not keep `function`. */
bool file_hook_from_function(PyObject *function, hutch_options *options);

/* tools.c */

/* `names` is NULL or a tuple of str. Release options->tools with PyMem_Free(). options->tool_user becomes a new
 * reference, which must outlive the sandbox. It does not keep `toolbox`. */
bool tools_from_names(PyObject *names, PyObject *toolbox, hutch_options *options);

/* network.c */
PyObject *request_object(const hutch_event *event);
PyObject *machine_allows_address(machine *self, PyObject *args);
PyObject *machine_reply_fetch(machine *self, PyObject *args);

/* `secrets` is NULL or a tuple of (URL pattern, name, value), as bytes. Release the list with PyMem_Free(). */
bool read_secret_headers(PyObject *secrets, hutch_options *options);

/* saves.c */
PyObject *machine_condition(machine *self, PyObject *unused);
PyObject *machine_pending(machine *self, PyObject *unused);
PyObject *machine_approve(machine *self, PyObject *args);
PyObject *machine_reject(machine *self, PyObject *args);
PyObject *machine_settle(machine *self, PyObject *args);
PyObject *machine_save(machine *self, PyObject *args);
PyObject *replay_saved(PyObject *module, PyObject *args);

/* `store` has `append`, and perhaps `replace`, which return an error number. It must outlive the sandbox. */
bool store_from_object(PyObject *store, PyObject *content, hutch_store *out);

/* Nothing more is appended. By the time that a sandbox is collected, another may have its store. */
void store_let_go(PyObject *store);
