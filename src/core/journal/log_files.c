#include "core/journal/log_files.h"

#include "core/base/json.h"
#include "core/files/files.h"

const char *file_operation_name(uint64_t operation)
{
    static const char *const names[] = { "read",   "write",  "list", "stat",  "mkdir",
                                         "remove", "rename", "link", "chmod", "touch" };
    return operation < COUNT(names) ? names[operation] : "unknown";
}

static void write_field(buf *out, const char *name, bytes text)
{
    buf_printf(out, ",\"%s\":", name);
    if (text.len)
        json_write_string(out, text);
    else
        buf_add(out, BYTES("null"));
}

/* There is none if the process died meanwhile. */
static bool find_outcome(const journal *j, size_t at, journal_entry *out)
{
    while (journal_read(j, &at, out) && out->kind != ENTRY_FILE_EFFECT && out->kind != ENTRY_END)
        if (out->kind == ENTRY_FILE_OUTCOME)
            return true;
    return false;
}

void file_log_write(const journal *j, const journal_entry *effect, size_t after, buf *out)
{
    buf_printf(out, "{\"kind\":\"file\",\"time\":%lld,\"op\":\"%s\"", (long long)effect->time,
               file_operation_name(effect->id));
    write_field(out, "path", effect->name);
    if (effect->data.len)
        write_field(out, "to", effect->data);
    bool is_allowed = effect->number == CALL_ALLOWED;
    write_field(out, "verdict", bytes_of(is_allowed ? "allow" : "deny"));
    write_field(out, "rule", effect->note);
    journal_entry end;
    bool has_ended = find_outcome(j, after, &end);
    write_field(out, "outcome", bytes_of(!has_ended || !is_allowed ? NULL : end.id ? "error" : "ok"));
    write_field(out, "error", !has_ended ? BYTES("") : end.id ? bytes_of(wasi_error_words(end.id)) : end.data);
    buf_add_text(out, effect->check & FILE_ALSO_READS ? ",\"reads\":true" : "");
    buf_add_text(out, effect->check & FILE_WAS_CHANGED ? ",\"changed\":true" : "");
    buf_add_text(out, effect->check & FILE_WAS_ANSWERED ? ",\"answered\":true" : "");
}
