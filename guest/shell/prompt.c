/* Prompt strings, for ${x@P} and $PS4, and the lines that set -x prints. */
#include "kernel/host.h"
#include "shell/builtins/builtins.h"
#include "shell/expand.h"
#include "shell/quote.h"
#include "shell/run.h"
#include "shell/variables.h"

static const char *short_folder(shell *sh, bool last_name_only)
{
    const char *folder = sh_tilde_folder(sh, sh_get(sh, "PWD") ? sh_get(sh, "PWD") : sh_folder(sh));
    const char *slash = strrchr(folder, '/');
    return last_name_only && slash && slash[1] ? slash + 1 : folder;
}

/* What \c stands for, or NULL. */
static const char *prompt_escape(shell *sh, char c)
{
    static const char letters[] = "aenr[]$\\hHusvVjl!#";
    static const char *const fixed[] = { "\a",      "\033", "\n",   "\r",  "",       "",  "$",   "\\", "sandbox",
                                         "sandbox", "user", "bash", "5.2", "5.2.15", "0", "tty", "1",  "1" };
    static const char clocks[] = "dtT@A";
    static const char *const formats[] = { "%a %b %d", "%H:%M:%S", "%I:%M:%S", "%I:%M %p", "%H:%M" };
    if (one_of(c, letters))
        return fixed[strchr(letters, c) - letters];
    if (one_of(c, clocks))
        return sh_format_time(sh, formats[strchr(clocks, c) - clocks], host_now_ms() / 1000);
    return one_of(c, "wW") ? short_folder(sh, c == 'W') : NULL;
}

const char *sh_expand_prompt(shell *sh, const char *text)
{
    draft out = { .pool = &sh->scratch };
    while (*text) {
        const char *meaning = *text == '\\' ? prompt_escape(sh, text[1]) : NULL, *end = NULL;
        if (!strncmp(text, "\\D{", 3) && (end = strchr(text, '}'))) {
            const char *format = pool_copy(&sh->scratch, text + 3, (size_t)(end - text - 3));
            meaning = sh_format_time(sh, format, host_now_ms() / 1000);
        }
        if (meaning) {
            for (; *meaning; meaning++)
                draft_format(&out, "%s%c", one_of(*meaning, "$`\\") && text[1] != '\\' ? "\\" : "", *meaning);
            text = end ? end + 1 : text + 2;
        } else if (*text == '\\' && sh_digit_value(text[1]) < 8) {
            text = sh_decode_escape(&out, text, ESCAPES_ANSI);
        } else {
            draft_char(&out, *text++);
        }
    }
    return sh_expand_text(sh, draft_done(&out), QUOTING_HERE);
}

void sh_trace(shell *sh, const char *format, ...)
{
    if (!sh->option[SET_XTRACE] || sh->flow)
        return;
    va_list args;
    va_start(args, format);
    const char *text = pool_vformat(&sh->scratch, format, args);
    va_end(args);
    int status = sh->status;
    bool substituted = sh->substituted;
    sh->option[SET_XTRACE] = false;
    const char *prefix = sh_get(sh, "PS4");
    prefix = prefix ? sh_expand_prompt(sh, prefix) : "";
    sh->option[SET_XTRACE] = true;
    sh->status = status;
    sh->substituted = substituted;
    sh->flow = FLOW_ON;
    draft line = { .pool = &sh->scratch };
    for (int i = 0; *prefix && i < sh->trace_depth; i++)
        draft_add(&line, prefix, sh_char_length(sh, span_of(prefix)));
    draft_format(&line, "%s%s\n", prefix, text);
    int64_t fd = 2;
    if (sh_get(sh, "BASH_XTRACEFD"))
        sh_parse_number(sh_get(sh, "BASH_XTRACEFD"), &fd);
    sys_write((int)fd, line.ptr, line.len);
}

void sh_trace_assignment(shell *sh, const assignment *a, const char *value)
{
    size_t len = strlen(a->raw) - (value ? strlen(a->value->raw) : 0);
    sh_trace(sh, "%.*s%s", (int)len, a->raw, value && *value ? sh_quoted(&sh->scratch, value, QUOTE_IF_NEEDED) : "");
}

void sh_trace_elements(shell *sh, const element_list *list)
{
    draft line = { .pool = &sh->scratch };
    for (size_t i = 0; i < list->values.count; i++) {
        const char *key = i < list->keys.count ? list->keys.items[i] : NULL;
        draft_text(&line, i ? " " : "");
        if (key)
            draft_format(&line, "[%s]=", sh_quoted(&sh->scratch, key + 1, QUOTE_SINGLE));
        sh_quote(&line, list->values.items[i], QUOTE_SINGLE);
    }
    sh_trace(sh, "%s(%s)", list->operand, draft_done(&line));
}

void sh_trace_words(shell *sh, const strings *words, const element_list *lists)
{
    draft line = { .pool = &sh->scratch };
    for (size_t i = 0; i < words->count; i++) {
        const char *each = words->items[i];
        if (sh_list_for(lists, each))
            each = pool_copy(&sh->scratch, each, sh_name_length(each));
        draft_text(&line, i ? " " : "");
        sh_quote(&line, each, strpbrk(each, "\t\n") ? QUOTE_SINGLE : QUOTE_IF_NEEDED);
    }
    sh_trace(sh, "%s", draft_done(&line));
}
