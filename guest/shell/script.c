/* Reading code and running it, a line at a time. */
#include "kernel/host.h"
#include "shell/run.h"

static void report_syntax(shell *sh, const code_source *from, const parser *p)
{
    pool *scratch = &sh->scratch;
    const char *where = pool_format(scratch, "%s: %s%sline %d", sh_unit(sh)->source, from->label ? from->label : "",
                                    from->label ? ": " : "", p->error_line);
    const char *message = pool_format(scratch, "%s: %s", where, p->error);
    if (p->error_code)
        message = pool_format(scratch, "%s\n%s: `%s'", message, where, p->error_code);
    if (from->is_entry)
        host_error(message);
    /* A prompt answers unfinished code by asking for more, so that must leave no output. */
    if (!from->is_entry || !p->unfinished)
        sh_say(sh, pool_format(scratch, "%s\n", message));
}

/* The next line's commands. NULL at the end, or after an error. */
static const node *parse_line(shell *sh, const code_source *from, parser *p)
{
    p->pool = &sh_unit(sh)->pool;
    p->extglob = sh->kept.shopt[SHOPT_EXTGLOB];
    p->aliases = sh->kept.shopt[SHOPT_EXPAND_ALIASES] ? *sh_table(sh, TABLE_ALIASES) : NULL;
    p->warning = NULL;
    size_t start = p->at;
    const node *n = sh_parse_next(p);
    if (sh->option[SET_VERBOSE] && p->at > start)
        sh_say(sh, pool_format(&sh->scratch, "%.*s%s", (int)(p->at - start), p->code + start,
                               p->code[p->at - 1] == '\n' ? "" : "\n"));
    if (p->warning && from->is_entry && !p->error) {
        p->error = pool_format(p->pool, "syntax error: unexpected end of file: %s", p->warning);
        p->error_line = n ? n->line : p->line;
        p->unfinished = true;
    } else if (p->warning && !from->is_entry) {
        sh_error(sh, "warning: %s", p->warning);
    }
    if (p->error)
        report_syntax(sh, from, p);
    return p->error ? NULL : n;
}

int sh_run_code(shell *sh, const code_source *from)
{
    parser *p = pool_zeroed(&sh->scratch, sizeof *p);
    p->code = from->code ? from->code : "";
    p->reads_input = !from->code;
    p->line = from->line;
    int status = 0;
    pool_mark mark = pool_save(&sh->scratch);
    for (bool more = true; more && !sh->flow;) {
        sh_new_unit(sh, from->source);
        const node *n = parse_line(sh, from, p);
        if (n) {
            if (from->is_last && sh_parse_finished(p))
                sh->final = sh_final_command(n);
            sh_run(sh, n);
            if (from->is_last)
                sh->final = NULL;
        }
        if (sh->flow == FLOW_DISCARD && !sh->is_subshell)
            sh->flow = FLOW_ON;
        status = p->error ? 2 : n ? sh->status : status;
        more = n && !(sh->option[SET_ONECMD] && sh->units.len == sizeof(unit *));
        sh_drop_unit(sh);
        pool_restore(&sh->scratch, mark);
    }
    str_free(&p->owned);
    return p->error ? sh_special_failure(sh, status) : status;
}

int sh_read_script(const char *path, char **out)
{
    int fd = sys_open(path, OPEN_READ, 0);
    if (fd < 0)
        return fd;
    reader in = { .fd = fd };
    str text = { 0 };
    for (span chunk; read_line(&in, 0, &chunk);)
        str_add(&text, chunk.ptr, chunk.len);
    reader_finish(&in);
    sys_close(fd);
    if (in.error)
        str_free(&text);
    else
        *out = str_text(&text);
    return in.error;
}
