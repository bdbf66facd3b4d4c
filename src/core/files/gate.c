#include "core/files/gate.h"

#include "core/base/utf8.h"
#include "core/journal/replay.h"
#include "core/run/output.h"
#include "core/run/stop.h"

/* More notes than a script can make, so that it cannot crowd out a denial. */
enum { MOST_NOTES = 30, LONGEST_REASON = 1000, SPARE_LOG_BYTES = 32 << 20 };

/* What the gate made of an effect. The bytes are in box->mounts, or in the journal that is being replayed. */
typedef struct {
    gate_action action;
    bytes data, path, to;
} gate_ruling;

void gate_note(const view *v, const char *format, ...)
{
    if (!v->is_script || v->box->run.note_count >= MOST_NOTES)
        return;
    buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    if (text.failed)
        stop_run(v->box, STOP_HOST_FAILED);
    else
        output_note(v->box, buf_bytes(&text));
    buf_free(&text);
}

static bool is_device(bytes path)
{
    return path_is_within(path, BYTES("/dev"));
}

static bool is_scratch(const location *where)
{
    return !where || where->at.mount == &tools_mount ||
           (!where->at.mount && (path_is_within(where->path, BYTES("/workspace")) ||
                                 path_is_within(where->path, BYTES("/tmp")) || where->path.len == 1));
}

static bool only_reads(file_operation operation)
{
    return operation == FILE_READ || operation == FILE_LIST || operation == FILE_STAT;
}

static const mount *read_only_mount(const file_effect *e)
{
    const mount *first = e->operation == FILE_LINK ? NULL : e->where->at.mount,
                *second = e->to ? e->to->at.mount : NULL;
    return only_reads(e->operation)                          ? NULL
           : first && first->mode == HUTCH_MOUNT_READ_ONLY   ? first
           : second && second->mode == HUTCH_MOUNT_READ_ONLY ? second
                                                             : NULL;
}

/* The policy */

static bool allows(authority *auth, file_access access, bytes path)
{
    return authority_decide_file(auth, access, path, NULL).verdict == VERDICT_ALLOW;
}

static bool may_enter(authority *auth, bytes path)
{
    return path.len == 1 || is_device(path) || authority_leads_to(auth, ACCESS_READ, path) ||
           authority_leads_to(auth, ACCESS_WRITE, path);
}

/* In memory there is no secret in what is missing, and programs look for much that is. */
static bool may_look(authority *auth, const location *where)
{
    uint8_t type = where->at.info.type;
    return (!type && !where->at.mount) || allows(auth, ACCESS_READ, where->path) ||
           allows(auth, ACCESS_WRITE, where->path) ||
           ((!type || type == WASI_TYPE_FOLDER) && may_enter(auth, where->path));
}

static decision decide(authority *auth, const file_effect *e, buf *why)
{
    bytes path = e->where->path;
    if (e->to && e->operation == FILE_LINK)
        return authority_decide_link(auth, path, e->to->path, why);
    if (e->to)
        return authority_decide_move(auth, path, e->to->path, e->where->at.info.type == WASI_TYPE_FOLDER, why);
    if (!authority_governs_path(auth, path) || (e->operation == FILE_STAT && may_look(auth, e->where)))
        return (decision){ VERDICT_ALLOW };
    if (e->operation == FILE_LIST && (path.len == 1 || authority_leads_to(auth, ACCESS_READ, path))) {
        decision own = authority_decide_file(auth, ACCESS_READ, path, NULL);
        return own.verdict == VERDICT_ALLOW ? own : (decision){ VERDICT_ALLOW };
    }
    decision d = { VERDICT_ALLOW };
    if (only_reads(e->operation) || e->also_reads)
        d = authority_decide_file(auth, ACCESS_READ, path, why);
    return only_reads(e->operation) || d.verdict != VERDICT_ALLOW
               ? d
               : authority_decide_file(auth, ACCESS_WRITE, path, why);
}

bool gate_allows_reopening(const view *v, bytes path, uint32_t flags)
{
    authority *auth = v->box->authority;
    return !v->is_script ||
           ((!(flags & HOST_WRITE) || allows(auth, ACCESS_WRITE, path)) &&
            (!(flags & HOST_READ) || (allows(auth, ACCESS_READ, path) && authority_note_read(auth, path, false))));
}

/* The application */

typedef struct {
    const mounts *all;
    hutch_file_effect shown;
    uint32_t verdict;
} interception;

static void call_application(void *arg)
{
    interception *i = arg;
    i->verdict = i->all->on_effect(i->all->user, &i->shown);
}

static void set_text(buf *to, bytes text)
{
    buf fresh = { 0 }; /* `text` may be in `to` */
    buf_add(&fresh, text);
    buf_free(to);
    *to = fresh;
}

static bool take_names(bytes names, buf *listing)
{
    while (names.len) {
        const char *end = memchr(names.ptr, 0, names.len);
        size_t len = end ? (size_t)(end - names.ptr) : 0;
        bool is_folder = len && end[-1] == '/';
        bytes name = { names.ptr, len - is_folder };
        if (!name_is_plain(name))
            return false;
        listing_add(listing, is_folder ? WASI_TYPE_FOLDER : WASI_TYPE_FILE, name);
        names = bytes_from(names, len + 1);
    }
    listing_sort(listing);
    return true;
}

static bool is_absolute(const char *path)
{
    return path && path[0] == '/' && strlen(path) <= WASI_PATH_MOST;
}

static gate_action deny_for_application(mounts *all, const char *kind, bytes reason)
{
    buf_reset(&all->ruled);
    buf_printf(&all->ruled, "The application denied the %s of %s%s%.*s", kind, buf_bytes(&all->shown_path).ptr,
               reason.len ? ": " : ".", BYTES_ARG(utf8_clip(reason, LONGEST_REASON)));
    return GATE_DENY;
}

/* Shows on_effect the paths in `all`, and leaves there what it made of them. */
static gate_action show(hutch_sandbox *box, const char *kind, bool has_two_paths)
{
    mounts *all = &box->mounts;
    if (all->shown_path.failed || all->shown_to.failed)
        return GATE_DENY;
    interception i = { all, { kind, all->shown_path.ptr, has_two_paths ? all->shown_to.ptr : NULL } };
    sandbox_call_out(box, call_application, &i);
    bytes data = i.shown.data ? (bytes){ i.shown.data, i.shown.data_len } : BYTES("");
    if (i.verdict == HUTCH_EFFECT_PASS)
        return GATE_GO;
    if (i.verdict == HUTCH_EFFECT_CHANGE) {
        if (!is_absolute(i.shown.path) || (has_two_paths && !is_absolute(i.shown.to)))
            return deny_for_application(all, kind, BYTES("on_effect must give an absolute path"));
        buf to = { 0 }; /* the two may have been swapped */
        buf_add(&to, bytes_of(has_two_paths ? i.shown.to : ""));
        set_text(&all->shown_path, bytes_of(i.shown.path));
        buf_free(&all->shown_to);
        all->shown_to = to;
        return GATE_CHANGE;
    }
    if (i.verdict != HUTCH_EFFECT_ANSWER)
        return deny_for_application(all, kind, i.verdict == HUTCH_EFFECT_DENY ? data : BYTES(""));
    if (strcmp(kind, "list") == 0 && !take_names(data, &all->ruled))
        return deny_for_application(all, kind, BYTES("on_effect answered with something that is not a file's name"));
    if (strcmp(kind, "read") == 0)
        buf_add(&all->ruled, data);
    return GATE_ANSWER;
}

/* What both reads and writes is shown as both, so that it cannot slip past a check on either. */
static gate_action intercept(hutch_sandbox *box, const file_effect *e)
{
    mounts *all = &box->mounts;
    set_text(&all->shown_path, e->where->path);
    set_text(&all->shown_to, e->to ? e->to->path : BYTES(""));
    if (e->to && e->operation == FILE_LINK) {
        gate_action action = show(box, "read", false);
        action = action ? action : show(box, "write", false);
        set_text(&all->shown_path, e->to->path);
        action = action ? action : show(box, "write", false);
        return action <= GATE_DENY ? action
                                   : deny_for_application(all, "write", BYTES("copy the file instead of linking it"));
    }
    gate_action first = e->also_reads ? show(box, "read", false) : GATE_GO;
    if (first != GATE_GO && first != GATE_CHANGE)
        return first;
    bool has_own_name = only_reads(e->operation) || e->operation == FILE_RENAME || e->operation == FILE_REMOVE;
    gate_action second = show(box, has_own_name ? file_operation_name(e->operation) : "write", e->to != NULL);
    return second == GATE_GO ? first : second;
}

/* The log */

static void write_down(void *arg)
{
    hutch_sandbox *box = arg;
    if (state_flush(box, FLUSH_EFFECT, NULL) != HUTCH_OK)
        stop_run(box, STOP_UNRECORDED);
}

/* The entry is in the journal and the effect has not happened. Stopping the run here vetoes it. */
static void before_effect(hutch_sandbox *box, const file_effect *e)
{
    const mount *m = e->where->at.mount;
    if (box->state.store.append && m && m->mode == HUTCH_MOUNT_READ_WRITE && !only_reads(e->operation))
        sandbox_call_out(box, write_down, box);
    sandbox_before_effect(box);
}

/* A full journal still takes the log's entries, but not for ever. */
static bool log_has_room(const hutch_sandbox *box)
{
    const journal *j = &box->journal;
    return !j->is_full || journal_end(j) < j->full_at || journal_end(j) - j->full_at < SPARE_LOG_BYTES;
}

static gate_action record_effect(hutch_sandbox *box, const file_effect *e, gate_action action, bytes rule)
{
    if (!log_has_room(box))
        return GATE_UNLOGGED;
    bool is_denied = action == GATE_DENY || action == GATE_READ_ONLY;
    journal_entry item = {
        ENTRY_FILE_EFFECT,
        .time = clock_now_ms(&box->run.clock),
        .id = e->operation,
        .number = is_denied ? CALL_DENIED : CALL_ALLOWED,
        .check = (action == GATE_ANSWER ? FILE_WAS_ANSWERED : 0) | (e->was_changed ? FILE_WAS_CHANGED : 0) |
                 (e->also_reads ? FILE_ALSO_READS : 0),
        .name = e->where->path,
        .data = e->to ? e->to->path : BYTES(""),
        .note = rule,
    };
    if (!sandbox_record(box, &item))
        return GATE_DENY;
    if (is_denied)
        sandbox_record(box, &(journal_entry){ ENTRY_FILE_OUTCOME, .data = buf_bytes(&box->mounts.ruled) });
    else
        before_effect(box, e);
    box->mounts.effect_is_logged = !is_denied;
    return action;
}

wasi_error gate_leave(const view *v, wasi_error outcome)
{
    mounts *all = &v->box->mounts;
    if (all->effect_is_logged)
        sandbox_record(v->box, &(journal_entry){ ENTRY_FILE_OUTCOME, .id = outcome });
    all->effect_is_logged = false;
    return outcome;
}

/* Rulings */

/* What on_effect answers is the file's content, for all that a rule can know. */
static bool counts_as_read(const file_effect *e, gate_action action)
{
    bool opens = e->operation == FILE_READ || e->also_reads;
    return action == GATE_ANSWER ? opens : action == GATE_GO && e->where->at.info.type && (opens || e->to);
}

/* Leaves the ruling's data in box->mounts.ruled. */
static gate_action judge(hutch_sandbox *box, const file_effect *e)
{
    mounts *all = &box->mounts;
    buf_reset(&all->ruled);
    authority_exempt_tools_folder(box->authority, tool_files_have_place(&box->files));
    decision d = decide(box->authority, e, &all->ruled);
    gate_action action = d.verdict == VERDICT_ALLOW ? GATE_GO : GATE_DENY;
    if (action == GATE_GO && e->operation == FILE_STAT)
        return action;
    const mount *unwritable = action == GATE_GO ? read_only_mount(e) : NULL;
    if (unwritable) {
        buf_printf(&all->ruled, "%s is mounted read-only. Write in /workspace or /tmp instead.", unwritable->path.ptr);
        return record_effect(box, e, GATE_READ_ONLY, BYTES(""));
    }
    if (action == GATE_GO && all->on_effect && !e->was_changed && (action = intercept(box, e)) != GATE_GO)
        d.rule = action == GATE_DENY ? BYTES("") : d.rule;
    if (all->ruled.failed || all->shown_path.failed || all->shown_to.failed ||
        (counts_as_read(e, action) &&
         !authority_note_read(box->authority, e->where->path, e->to && e->where->at.info.type == WASI_TYPE_FOLDER))) {
        stop_run(box, STOP_HOST_FAILED);
        return GATE_DENY;
    }
    bool is_plain = action == GATE_GO && !e->was_changed && !d.rule.len && is_scratch(e->where) && is_scratch(e->to);
    return is_plain || action == GATE_CHANGE ? action : record_effect(box, e, action, d.rule);
}

/* The journal has only the checks at which something other than GATE_GO was ruled. */
static gate_ruling recall(hutch_sandbox *box)
{
    uint64_t number = box->run.file_checks++;
    journal_entry item;
    if (!replay_peek(box, ENTRY_FILE_RULING, &item) || item.number != number ||
        !replay_next(box, ENTRY_FILE_RULING, &item))
        return (gate_ruling){ GATE_GO };
    return (gate_ruling){ item.id <= GATE_UNLOGGED ? (gate_action)item.id : GATE_DENY, item.data, item.name,
                          item.note };
}

static gate_ruling record(hutch_sandbox *box, gate_ruling ruled)
{
    journal_entry item = { ENTRY_FILE_RULING,  .id = ruled.action, .number = box->run.file_checks++,
                           .name = ruled.path, .data = ruled.data, .note = ruled.to };
    if (ruled.action != GATE_GO)
        sandbox_record(box, &item);
    return ruled;
}

static gate_ruling rule_on(hutch_sandbox *box, const file_effect *e)
{
    if (box->replay)
        return recall(box);
    gate_action action = judge(box, e);
    const mounts *all = &box->mounts;
    if (action == GATE_CHANGE)
        return record(box,
                      (gate_ruling){ action, .path = buf_bytes(&all->shown_path), .to = buf_bytes(&all->shown_to) });
    return record(box, (gate_ruling){ action, buf_bytes(&all->ruled) });
}

static wasi_error enforce(const view *v, gate_ruling ruled)
{
    if (v->box->run.stop)
        return WASI_ECANCELED;
    if (ruled.action == GATE_GO || ruled.action == GATE_ANSWER)
        return WASI_OK;
    if (ruled.action == GATE_UNLOGGED) {
        gate_note(v, "This run has done more file operations than its log can hold (the limit history_mb). Split the "
                     "work over several runs.");
        return WASI_EIO;
    }
    gate_note(v, "%.*s", BYTES_ARG(ruled.data));
    return ruled.action == GATE_READ_ONLY ? WASI_EROFS : WASI_EACCES;
}

wasi_error gate_look(const view *v, const location *where)
{
    if (!v->is_script || is_device(where->path))
        return WASI_OK;
    return enforce(v, rule_on(v->box, &(file_effect){ FILE_STAT, (location *)where }));
}

wasi_error gate_enter(const view *v, file_effect *e)
{
    if (!v->is_script)
        return read_only_mount(e) ? WASI_EROFS : WASI_OK;
    if (is_device(e->where->path) && (!e->to || e->operation == FILE_LINK))
        return WASI_OK; /* nothing there can be changed or linked */
    gate_ruling ruled = rule_on(v->box, e);
    if (ruled.action == GATE_CHANGE) {
        wasi_error error = view_locate(v, ruled.path, e->last, e->where);
        if (error || (e->to && (error = view_locate(v, ruled.to, LAST_ENTRY, e->to))))
            return error;
        e->was_changed = true;
        ruled = is_device(e->where->path) && !e->to ? (gate_ruling){ GATE_GO } : rule_on(v->box, e);
    }
    e->is_answered = ruled.action == GATE_ANSWER;
    e->answer = ruled.data;
    wasi_error error = enforce(v, ruled);
    return error ? gate_leave(v, error) : WASI_OK;
}

/* Open files */

uint32_t gate_withdrawals(const view *v)
{
    authority *auth = v->box->authority;
    /* A load may have brought another policy. */
    return v->box->replay ? 0 : authority_count_withdrawals(auth) + (v->box->is_loaded && authority_is_guarded(auth));
}

static bool judge_writing(void *sandbox, bytes path)
{
    hutch_sandbox *box = sandbox;
    buf_reset(&box->mounts.ruled);
    decision d = authority_decide_file(box->authority, ACCESS_WRITE, path, &box->mounts.ruled);
    if (d.verdict != VERDICT_ALLOW)
        record_effect(box, &(file_effect){ FILE_WRITE, &(location){ .path = path } }, GATE_DENY, d.rule);
    return d.verdict == VERDICT_ALLOW;
}

static bool may_write_on(const view *v, file_handle *h)
{
    uint32_t withdrawals = gate_withdrawals(v);
    if (h->withdrawals == withdrawals)
        return true;
    buf path = { 0 };
    bool is_allowed = h->node ? tree_every_path(v->f, h->node, &path, judge_writing, v->box)
                              : !h->outside->flags || judge_writing(v->box, outside_content(h->outside));
    if (path.failed || v->box->mounts.ruled.failed)
        stop_run(v->box, STOP_HOST_FAILED);
    buf_free(&path);
    h->withdrawals = is_allowed ? withdrawals : h->withdrawals;
    return is_allowed;
}

wasi_error gate_write_on(const view *v, uint32_t fd)
{
    hutch_sandbox *box = v->box;
    file_handle *h = files_handle(v->f, fd);
    if (!v->is_script || !h || !h->write)
        return WASI_OK;
    uint64_t number = box->run.file_writes++;
    journal_entry item;
    if (box->replay) {
        if (!replay_peek(box, ENTRY_WRITE_DENIED, &item) || item.number != number ||
            !replay_next(box, ENTRY_WRITE_DENIED, &item))
            return WASI_OK;
    } else if (may_write_on(v, h)) {
        return WASI_OK;
    } else {
        item = (journal_entry){ ENTRY_WRITE_DENIED, .number = number, .data = buf_bytes(&box->mounts.ruled) };
        sandbox_record(box, &item);
    }
    return enforce(v, (gate_ruling){ GATE_DENY, item.data });
}

/* Listings */

static bool drop_unseen(authority *auth, bytes folder, bytes listing, buf *kept)
{
    bool dropped = false;
    buf path = { 0 };
    for (listed item; listing_next(&listing, &item);) {
        buf_truncate(&path, 0);
        buf_printf(&path, "%.*s/%s", folder.len > 1 ? (int)folder.len : 0, folder.ptr, item.name.ptr);
        bytes whole = buf_bytes(&path);
        if (!path.failed && (item.type == WASI_TYPE_FOLDER ? may_enter(auth, whole) : allows(auth, ACCESS_READ, whole)))
            listing_add(kept, item.type, item.name);
        else
            dropped = true;
    }
    kept->failed |= path.failed;
    buf_free(&path);
    return dropped;
}

bool gate_filter(const view *v, bytes path, buf *listing)
{
    hutch_sandbox *box = v->box;
    buf kept = { 0 };
    authority_exempt_tools_folder(box->authority, tool_files_have_place(v->f));
    bool dropped = !box->replay && !is_device(path) && authority_is_guarded(box->authority) &&
                   drop_unseen(box->authority, path, buf_bytes(listing), &kept);
    gate_ruling ruled = { dropped ? GATE_ANSWER : GATE_GO, buf_bytes(&kept) };
    if (v->is_script)
        ruled = box->replay ? recall(box) : record(box, ruled);
    if (ruled.action != GATE_GO)
        set_text(listing, ruled.data);
    listing->failed |= kept.failed;
    buf_free(&kept);
    return ruled.action != GATE_GO;
}
