/* hutch: run model-written JavaScript and shell in WebAssembly, under a policy.
 *
 * Make a sandbox, start a run, then call hutch_step() until it gives HUTCH_EVENT_DONE. Nothing here performs an
 * effect: the application makes each call that it is handed, and answers with hutch_reply().
 *
 * Threads: any thread may use a sandbox, one at a time. hutch_interrupt() alone may be called at any moment.
 * Ownership: arguments are borrowed for the length of the call, unless a comment says otherwise.
 * Text is UTF-8. Values are JSON, with the tags that docs/values.md lists. `err` may be NULL everywhere.
 * Structs with a `size` only ever grow at the end. Zero them, then set `size` to their sizeof. */
#ifndef HUTCH_H
#define HUTCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HUTCH_API __attribute__((visibility("default")))

typedef struct hutch_sandbox hutch_sandbox;
typedef struct hutch_result hutch_result;
typedef struct hutch_data hutch_data;
typedef struct hutch_audit hutch_audit;

/* Errors */

typedef int32_t hutch_status;
enum {
    HUTCH_OK = 0,
    HUTCH_INVALID = 1,    /* an argument is wrong */
    HUTCH_BAD_POLICY = 2, /* the policy has a mistake, at `line` and `column` */
    HUTCH_BAD_STATE = 3,  /* the sandbox cannot do that now, such as start a run during another */
    HUTCH_NO_MEMORY = 4,
    HUTCH_SYSTEM = 5,    /* the engine or the operating system failed */
    HUTCH_FILE = 6,      /* a file operation failed; `code` is its WASI error number */
    HUTCH_BAD_SAVE = 7,  /* a save or state is damaged, too large, or needs another key */
    HUTCH_DIVERGED = 8,  /* replay did not do what the journal records */
    HUTCH_BAD_TOKEN = 9, /* a token is missing, damaged, untrusted, expired, revoked or for another audience */
};

typedef struct {
    hutch_status status;
    uint32_t code;
    uint32_t line, column; /* from 1; 0 where there is no place to point at */
    char message[1008];    /* ends in NUL */
} hutch_error;

/* Any thread. The string is static. */
HUTCH_API const char *hutch_version(void);

/* Bytes that the library hands over. A NUL follows them. hutch_data_free() accepts NULL. */
HUTCH_API const char *hutch_data_get(const hutch_data *data, size_t *len);
HUTCH_API void hutch_data_free(hutch_data *data);

/* Sandboxes */

/* 0 picks the default, never "unlimited". */
typedef struct {
    uint64_t size;
    uint64_t cpu_ms;           /* a run's computing */
    uint64_t wall_ms;          /* a run, from start to end */
    uint64_t tool_ms;          /* one call, from its event to its reply */
    uint64_t memory_bytes;     /* the guest's linear memory */
    uint64_t output_bytes;     /* a run's stdout and stderr together */
    uint64_t calls;            /* calls a run, denied ones included */
    uint64_t concurrent_calls; /* calls handed out at once; the rest queue */
    uint64_t value_bytes;      /* one value, as JSON */
    uint64_t value_depth;      /* nesting of one value */
    uint64_t script_bytes;
    uint64_t result_chars;  /* HUTCH_RESULT_TEXT, in code points */
    uint64_t files_bytes;   /* all files in the sandbox */
    uint64_t file_count;    /* files, folders and links in the sandbox */
    uint64_t history_bytes; /* the journal; past it, earlier runs are folded into a snapshot */
} hutch_limits;

/* Any thread. Replaces each 0 in *limits with its default. Fails on a figure that a sandbox would refuse. */
HUTCH_API hutch_status hutch_limits_resolve(hutch_limits *limits, hutch_error *err);

/* Strings end in NUL. Only `name` is needed. Among more than 32 tools, the schemas of each are read when it is first
 * needed, and a mistake in them is reported then. See docs/many-tools.md. */
typedef struct {
    uint64_t size;
    uint64_t timeout_ms;       /* in place of hutch_limits.tool_ms */
    const char *name;          /* parts joined by dots: "stripe.refund" */
    const char *description;   /* for the model */
    const char *input_schema;  /* JSON Schema; without one the tool takes any object */
    const char *output_schema; /* JSON Schema, only shown to the model */
} hutch_tool;

/* The application's own home for a sandbox's state. Only one sandbox may use it at a time. The functions return 0 or an
 * errno value, run on the thread that is using the sandbox, and may not use it. */
typedef struct {
    uint64_t size;
    const char *content; /* all that was appended so far. Read only during hutch_sandbox_new() */
    size_t content_len;
    /* With `durable`, an effect waits on this: return only once the data would survive a power cut. */
    int32_t (*append)(void *user, const char *data, size_t len, uint32_t durable);
    /* Optional. Replaces the whole content, all or nothing. Without it the store only ever grows. */
    int32_t (*replace)(void *user, const char *data, size_t len);
    void *user; /* must last as long as the sandbox */
} hutch_store;

enum {
    HUTCH_MOUNT_READ_ONLY = 0,
    HUTCH_MOUNT_READ_WRITE = 1,
    HUTCH_MOUNT_OVERLAY = 2, /* writes stay in the sandbox until hutch_file_apply() */
};

/* A folder of the host that scripts see. Strings end in NUL. */
typedef struct {
    uint64_t size;
    uint64_t mode;
    const char *host_path;
    const char *path; /* in the sandbox; absolute */
} hutch_mount;

enum { HUTCH_EFFECT_PASS = 0, HUTCH_EFFECT_DENY = 1, HUTCH_EFFECT_CHANGE = 2, HUTCH_EFFECT_ANSWER = 3 };

/* A file operation that the policy allows, and that has not happened yet. What the callback stores here must last until
 * it is next called, or hutch_step() returns. */
typedef struct {
    const char *kind; /* "read", "write", "list", "rename" or "remove" */
    const char *path; /* resolved. For HUTCH_EFFECT_CHANGE, store another, which is checked again */
    const char *to;   /* the same, for "rename"; otherwise NULL */
    /* For HUTCH_EFFECT_DENY, the reason. For HUTCH_EFFECT_ANSWER, the content of a "read", or the names of a "list",
     * each with a NUL after it, and before that a slash if it is a folder. */
    const char *data;
    size_t data_len;
} hutch_file_effect;

enum {
    /* Load files, log and budgets, but no variables and no paused run. The way on after HUTCH_DIVERGED. */
    HUTCH_WITHOUT_VARIABLES = 1,
    /* Give HUTCH_EVENT_EFFECT before each call and request that the policy allows. */
    HUTCH_INTERCEPT = 1 << 8,
};

/* A header for the requests whose URL matches `url`, a pattern as in a `fetch` rule. Only hutch_request holds its
 * value. It grants nothing, and is not sent once a redirect has left the first origin. Strings end in NUL. */
typedef struct {
    uint64_t size;
    const char *url, *name, *value;
} hutch_secret_header;

typedef struct {
    uint64_t size;
    const hutch_limits *limits;
    const hutch_tool *tools; /* an array, whose stride is tools[0].size */
    size_t tool_count;
    const char *policy; /* NULL allows every tool given; an empty policy allows none */
    size_t policy_len;
    const char *context;            /* a JSON object: the policy's $names */
    const char *const *known_tools; /* tools that the policy may name though they are absent here */
    size_t known_tool_count;
    const char *const *env; /* "NAME=value" */
    size_t env_count;
    const char *timezone; /* an IANA name; NULL is UTC */
    uint64_t flags;
    /* Where the sandbox comes from, if it is not new. Tools, policy and limits are always those above. */
    const char *saved; /* from hutch_save(), or the content of a state */
    size_t saved_len;
    hutch_sandbox *fork_of; /* idle or paused. The two share their budgets, and nothing else */
    /* Where it is written as it works: a file, or a store. If that is not empty, the sandbox comes from it. */
    const char *state_path;
    const hutch_store *store;
    const char *key; /* 16 or more random bytes, to encrypt and authenticate the state, `saved` and later saves */
    size_t key_len;
    const hutch_mount *mounts; /* an array, whose stride is mounts[0].size */
    size_t mount_count;
    /* Returns a HUTCH_EFFECT_ number. It runs as the callbacks of hutch_run do. */
    uint32_t (*on_file_effect)(void *user, hutch_file_effect *effect);
    void *file_effect_user; /* must last as long as the sandbox */
    /* Every effect must pass this sandbox's rules too, and draws on its budgets. It may be freed before the child, and
     * may be between the steps of a run. Not with `fork_of`, `saved` or a state that is not empty. */
    hutch_sandbox *parent;
    const char *token;               /* with a policy too, both must allow */
    const char *const *trusted_keys; /* the public keys of those who may issue it */
    size_t trusted_key_count;
    const char *audience;       /* who this application is, for a token that names its audience */
    const char *const *revoked; /* ids of blocks */
    size_t revoked_count;
    hutch_audit *audit; /* where the log streams to. Without one, a fork or a child uses that of its source */
    const hutch_secret_header *secret_headers; /* an array, whose stride is secret_headers[0].size */
    size_t secret_header_count;
    /* Optional. Fills in the rest of *tool, whose name is that of tools[index], when it is first needed. The strings
     * must last until it is next called, or the function that it runs in returns. HUTCH_INVALID, with a message, is a
     * mistake in the tool; after another failure it may be asked again. It may not use the sandbox. */
    hutch_status (*on_tool_needed)(void *user, uint32_t index, hutch_tool *tool, hutch_error *err);
    void *tool_user; /* must last as long as the sandbox */
} hutch_options;

/* Any thread. `options` may be NULL. Release *out with hutch_sandbox_free(). */
HUTCH_API hutch_status hutch_sandbox_new(const hutch_options *options, hutch_sandbox **out, hutch_error *err);

/* Drops a run in progress. Accepts NULL. Not from one of this sandbox's own callbacks. */
HUTCH_API void hutch_sandbox_free(hutch_sandbox *box);

/* What to tell the model: typed tools, rules, limits and files. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_describe(hutch_sandbox *box, hutch_data **out, hutch_error *err);

/* Every script and call so far, as a JSON array. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_log(hutch_sandbox *box, hutch_data **out, hutch_error *err);

/* Files. Paths end in NUL, and a relative one starts from /workspace. Modes do not bind the application; quotas do.
 * These may be called between the steps of a run, but not from a callback. The file system's refusals are HUTCH_FILE.
 */

/* The whole content. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_file_read(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err);

/* Makes or replaces a file, and makes the folders above it. If it would pass a quota, the old content stays. */
HUTCH_API hutch_status hutch_file_write(hutch_sandbox *box, const char *path, const char *data, size_t len,
                                        hutch_error *err);

/* The names in a folder, in byte order, each with a NUL after it. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_file_list(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err);

/* Removes a file, a link, or a folder with all that is in it. */
HUTCH_API hutch_status hutch_file_remove(hutch_sandbox *box, const char *path, hutch_error *err);

/* How the overlays differ from their host folders: a JSON array of {path, change, type}, in the order in which they
 * would be applied. `change` is "added", "modified" or "removed", and `type` is "file", "folder" or "other".
 * Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_file_changes(hutch_sandbox *box, hutch_data **out, hutch_error *err);

/* The host's content of a file in an overlay. Follows no link. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_file_original(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err);

/* Between runs. Makes the changes in the host folders. After a failure, those not yet made are still listed. */
HUTCH_API hutch_status hutch_file_apply(hutch_sandbox *box, hutch_error *err);

/* Runs */

enum { HUTCH_LANG_JS = 0, HUTCH_LANG_SH = 1 };
enum { HUTCH_STDOUT = 1, HUTCH_STDERR = 2 };
enum {
    /* Run the code as node or bash runs a file: it has no value, and an uncaught error also goes to stderr. */
    HUTCH_RUN_PROGRAM = 1,
};

/* Callbacks run inside hutch_step(), on its thread, while the CPU clock stands still. Of this sandbox's functions they
 * may call only hutch_interrupt(). Other sandboxes are free to use. */
typedef struct {
    uint64_t size;
    uint32_t lang;
    uint32_t flags;
    const char *code;
    size_t code_len;
    const char *name;        /* the script's name in errors, $0 and process.argv; may be NULL */
    const char *const *args; /* the script's arguments */
    size_t arg_count;
    const char *input; /* standard input */
    size_t input_len;
    /* More standard input, asked for when the script has read `input`. Returns the count written; 0 ends it. */
    size_t (*on_input)(void *user, char *into, size_t capacity);
    /* Output as it is written. A character may be split over two calls. The result holds the output too. */
    void (*on_output)(void *user, uint32_t stream, const char *data, size_t len);
    /* Called about every 20 ms while the guest computes, so that the application can look for signals. */
    void (*on_tick)(void *user);
    void *user; /* must last until the run is done */
} hutch_run;

/* Begins a run. No script code runs before hutch_step(). What the script does wrong is a result, not a failure. */
HUTCH_API hutch_status hutch_start(hutch_sandbox *box, const hutch_run *run, hutch_error *err);

enum {
    HUTCH_EVENT_DONE = 1,    /* the run is over, or paused: take `result` */
    HUTCH_EVENT_CALL = 2,    /* call `tool` with `args`, and answer `id` with hutch_reply() or hutch_reply_error() */
    HUTCH_EVENT_WAIT = 3,    /* step again after a reply or an interrupt, or in `wait_ms` at the latest */
    HUTCH_EVENT_ABANDON = 4, /* nobody awaits call `id` any more: cancel it if you can. A reply is only logged */
    HUTCH_EVENT_FETCH = 5,   /* make `request`, and answer `id` with hutch_reply_fetch() */
    /* Rule on the call of `tool` with `args`, where "@fetch" is a request. Answer `id` with hutch_reply() and one of
     * null, {"deny": reason}, {"change": args} and {"answer": value}. Anything else denies it. See docs/effects.md. */
    HUTCH_EVENT_EFFECT = 6,
};

/* One HTTP exchange. Send it as it is, through no proxy, and connect only to an address that hutch_check_address() has
 * accepted for it. Follow no redirect and unpack no body: hutch does both. Strings end in NUL. */
typedef struct {
    uint64_t timeout_ms; /* after this it is abandoned */
    uint64_t most_bytes; /* of the response's body */
    uint32_t port, is_https;
    const char *method, *url;
    const char *host;           /* a name, or an address without brackets */
    const char *target;         /* the path and query */
    const char *const *headers; /* "name: value", secrets included; without Host and Content-Length */
    size_t header_count;
    const char *body; /* NULL if there is none */
    size_t body_len;
} hutch_request;

typedef struct {
    uint64_t id; /* unique in this sandbox */
    uint64_t wait_ms;
    uint32_t kind;
    uint32_t tool_index; /* into hutch_options.tools */
    const char *tool;
    const char *args; /* a JSON object: exactly the value that the schema and the policy checked */
    size_t args_len;
    hutch_result *result; /* yours: release it with hutch_result_free() */
    const hutch_request *request;
} hutch_event;

/* Lets the guest compute until it needs the application. *out is valid until the next hutch_step() on this sandbox. */
HUTCH_API hutch_status hutch_step(hutch_sandbox *box, const hutch_event **out, hutch_error *err);

/* Answers a call, in any order, with one JSON value. A value that is malformed or past a limit becomes an error in the
 * script. Fails on an id that was never handed out or is already answered. */
HUTCH_API hutch_status hutch_reply(hutch_sandbox *box, uint64_t id, const char *value, size_t len, hutch_error *err);

/* Answers a call with a failure, which the script can catch. The model reads `message`. */
HUTCH_API hutch_status hutch_reply_error(hutch_sandbox *box, uint64_t id, const char *message, size_t len,
                                         hutch_error *err);

/* Whether request `id` may connect to this IPv4 or IPv6 address, which is written without brackets. HUTCH_INVALID for
 * one that is not public, unless a rule names it. */
HUTCH_API hutch_status hutch_check_address(hutch_sandbox *box, uint64_t id, const char *address, hutch_error *err);

enum {
    HUTCH_FETCH_BROKE = 1,   /* in a way that is not listed here */
    HUTCH_FETCH_NO_NAME = 2, /* the host did not resolve */
    HUTCH_FETCH_ADDRESS = 3, /* hutch_check_address() refused all that it resolved to */
    HUTCH_FETCH_NO_CONNECTION = 4,
    HUTCH_FETCH_TLS = 5,
    HUTCH_FETCH_CERTIFICATE = 6,
    HUTCH_FETCH_TIMED_OUT = 7,
    HUTCH_FETCH_TOO_BIG = 8,
};

typedef struct {
    uint64_t size;
    uint32_t status;
    uint32_t failure;    /* 0 if a whole response came */
    const char *reason;  /* the words after the status, or about the failure. Ends in NUL; may be NULL */
    const char *headers; /* "name: value" lines */
    size_t headers_len;
    const char *body; /* with its Content-Encoding still on it */
    size_t body_len;
} hutch_response;

/* Answers a request, as hutch_reply() does a call. */
HUTCH_API hutch_status hutch_reply_fetch(hutch_sandbox *box, uint64_t id, const hutch_response *response,
                                         hutch_error *err);

/* A key for call `id` that no other call of any sandbox has. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_idempotency_key(hutch_sandbox *box, uint64_t id, hutch_data **out, hutch_error *err);

/* Asks the run in progress to stop; keep stepping until it is done. Safe from any thread and from a signal handler. */
HUTCH_API void hutch_interrupt(hutch_sandbox *box);

/* Pauses. A run is paused when it can do nothing more until a pending call is ruled on: one that an `ask` rule holds
 * back, or one that was in flight at a crash. Its clocks and timers stand still. */

enum {
    HUTCH_IS_PAUSED = 1,
    HUTCH_IS_LOADED = 2, /* it came from a save, a fork or a state */
    HUTCH_IS_FOLDED = 4, /* its earlier runs cannot be replayed, so their variables will not cross a release */
};
HUTCH_API uint32_t hutch_condition(const hutch_sandbox *box);

/* A JSON array of {id, tool, args, rule, in_doubt}. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_pending(hutch_sandbox *box, hutch_data **out, hutch_error *err);

/* Rule on a pending call. Nothing runs before hutch_resume(). `by` and `reason` may be NULL. An approved call is put to
 * the policy again when it runs. A rejected one fails in the script; a settled one returns that JSON, without a call.
 */
HUTCH_API hutch_status hutch_approve(hutch_sandbox *box, const char *id, const char *by, hutch_error *err);
HUTCH_API hutch_status hutch_reject(hutch_sandbox *box, const char *id, const char *reason, const char *by,
                                    hutch_error *err);
HUTCH_API hutch_status hutch_settle(hutch_sandbox *box, const char *id, const char *value, size_t len,
                                    hutch_error *err);

/* Lets a paused run go on; step it as after hutch_start(). Only the callbacks of `run` are used, and it may be NULL.
 * To cancel the run, call hutch_interrupt() next. */
HUTCH_API hutch_status hutch_resume(hutch_sandbox *box, const hutch_run *run, hutch_error *err);

/* Saves */

/* Between runs or while paused. A NULL `key` means that of hutch_options. Release *out with hutch_data_free(). */
HUTCH_API hutch_status hutch_save(hutch_sandbox *box, const char *key, size_t key_len, hutch_data **out,
                                  hutch_error *err);

typedef struct {
    uint64_t size;
    const char *saved; /* a save, or the content of a state */
    size_t saved_len;
    const char *key;
    size_t key_len;
    const hutch_limits *limits; /* bound the save's size. The runs have the limits that they had */
    uint64_t until;             /* stop after this entry of the journal; 0 for the end */
    void (*on_result)(void *user, hutch_result *result); /* for each run; release it with hutch_result_free() */
    void *user;
} hutch_replay_options;

/* Any thread. Runs the recorded scripts again, with no effect. *out, which has no tools, is the sandbox as it then was.
 */
HUTCH_API hutch_status hutch_replay(const hutch_replay_options *options, hutch_sandbox **out, hutch_error *err);

/* Tokens. Keys and tokens are text that ends in NUL. Any thread. Release each output with hutch_data_free(). */

typedef struct {
    uint64_t size;
    const char *policy;
    size_t policy_len;
    uint64_t expires;     /* in seconds since 1970 */
    const char *audience; /* NULL for any */
} hutch_token_terms;

HUTCH_API hutch_status hutch_token_keygen(hutch_data **secret_key, hutch_data **public_key, hutch_error *err);

/* `terms` must have a policy and an expiry. */
HUTCH_API hutch_status hutch_token_new(const char *secret_key, const hutch_token_terms *terms, hutch_data **out,
                                       hutch_error *err);

/* Adds a block, which every effect must pass too. It needs no key, and each of the terms is optional. */
HUTCH_API hutch_status hutch_token_narrow(const char *token, const hutch_token_terms *terms, hutch_data **out,
                                          hutch_error *err);

/* JSON: {issuer, expires, blocks: [{id, policy, expires, audience}]}. It checks the signatures, but not whether the
 * issuer is trusted or the token has expired. */
HUTCH_API hutch_status hutch_token_inspect(const char *token, hutch_data **out, hutch_error *err);

/* Audit streams: every script and effect as JSON Lines, in one hash chain. docs/audit.md has the format. */

enum { HUTCH_HASH_SIZE = 65 }; /* 64 hexadecimal digits and a NUL */

/* Give `path`, `write` or both. Strings end in NUL. The callbacks run on the thread of the sandbox that is writing, and
 * may not use a sandbox that writes here. */
typedef struct {
    uint64_t size;
    const char *path; /* a file to append to, which other processes may be appending to as well */
    /* Takes one line, with its newline, and is never called twice at once. Returns 0, or an errno value having kept
     * none of the line, which is offered again later. With `path`, it gets a copy and its result is ignored. */
    int32_t (*write)(void *user, const char *line, size_t len);
    /* Optional. Called again and again, in place of blocking, while another writes. An interpreter lets go of its
     * global lock here. */
    void (*on_wait)(void *user);
    void *user;                /* must last as long as the stream and its sandboxes */
    const char *const *redact; /* names of fields */
    size_t redact_count;
    const char *after; /* the hash that the chain goes on from. A file that is not empty must end there */
} hutch_audit_options;

/* Any number of threads and sandboxes may use a stream at once. Release *out with hutch_audit_free(). */
HUTCH_API hutch_status hutch_audit_new(const hutch_audit_options *options, hutch_audit **out, hutch_error *err);

/* That of the last line written. `out` has room for HUTCH_HASH_SIZE bytes. */
HUTCH_API void hutch_audit_last_hash(hutch_audit *audit, char *out);

/* The stream lasts until its sandboxes are freed too. Accepts NULL. */
HUTCH_API void hutch_audit_free(hutch_audit *audit);

/* Results. They outlive their sandbox. Any thread may use one, one at a time. */

enum { HUTCH_RAN_OK = 0, HUTCH_RAN_ERROR = 1, HUTCH_RAN_LIMIT = 2, HUTCH_RAN_PAUSED = 3 };
enum {
    HUTCH_RESULT_VALUE = 1,   /* JSON; empty when the script gave no value */
    HUTCH_RESULT_STDOUT = 2,  /* bytes */
    HUTCH_RESULT_STDERR = 3,  /* bytes */
    HUTCH_RESULT_ERROR = 4,   /* text; empty when the run is ok */
    HUTCH_RESULT_NOTES = 5,   /* a JSON array of strings */
    HUTCH_RESULT_CALLS = 6,   /* a JSON array of this run's calls, as in hutch_log() */
    HUTCH_RESULT_TEXT = 7,    /* what to show the model */
    HUTCH_RESULT_PENDING = 8, /* a JSON array, as from hutch_pending() */
};

HUTCH_API uint32_t hutch_result_status(const hutch_result *result);
HUTCH_API int32_t hutch_result_exit_code(const hutch_result *result);

/* The bytes belong to the result, and a NUL follows them. NULL for an unknown part, or when memory runs out. */
HUTCH_API const char *hutch_result_get(hutch_result *result, uint32_t part, size_t *len);

/* Accepts NULL. */
HUTCH_API void hutch_result_free(hutch_result *result);

#ifdef __cplusplus
}
#endif

#endif
