/* Choosing members by name, and changing their names. */
#include "commands/archives/tar.h"
#include "commands/lib/pattern.h"
#include "regex/regex.h"

enum { MOST_GROUPS = 10 };

typedef struct tar_transform {
    struct tar_transform *next;
    regex *regex;
    const char *replacement;
    bool is_global;
    unsigned occurrence;
    unsigned skipped_roles;
} tar_transform;

static bool name_matches(const cmd *c, const char *pattern, const char *name, bool is_exclusion)
{
    bool has_wildcards = opt_latest(c, WILDCARDS, NO_WILDCARDS, is_exclusion ? WILDCARDS : -1) == WILDCARDS;
    bool is_anchored = opt_latest(c, ANCHORED, NO_ANCHORED, is_exclusion ? -1 : ANCHORED) == ANCHORED;
    unsigned flags = (opt_latest(c, MATCH_SLASH, NO_MATCH_SLASH, -1) == NO_MATCH_SLASH ? PATTERN_PATHNAME : 0) |
                     (opt_flag(c, IGNORE_CASE) ? PATTERN_FOLD_CASE : 0) | PATTERN_LEADING_DIR;
    size_t len = strlen(pattern);
    while (len > 1 && pattern[len - 1] == '/')
        len--;
    for (; name; name = !is_anchored && strchr(name, '/') ? strchr(name, '/') + 1 : NULL) {
        if (has_wildcards ? pattern_match((span){ pattern, len }, span_of(name), flags)
                          : strncmp(name, pattern, len) == 0 && (!name[len] || name[len] == '/'))
            return true;
    }
    return false;
}

bool tar_is_excluded(const tar *t, const char *name)
{
    for (size_t i = 0; i < t->excluded.count; i++) {
        if (name_matches(t->c, t->excluded.patterns[i], name, true))
            return true;
    }
    return false;
}

const tar_operand *tar_select(tar *t, const char *name)
{
    const tar_operand *first = NULL;
    for (tar_operand *o = t->operands; o < t->operands + t->operand_count; o++, task_poll()) {
        if (name_matches(t->c, o->name, name, false)) {
            o->is_found = true;
            first = first ? first : o;
        }
    }
    return first;
}

static char *take_part(cmd *c, const char **at, char delimiter)
{
    str part = { 0 };
    for (; **at != delimiter; ++*at) {
        if (!**at || (**at == '\\' && !(*at)[1]))
            cmd_usage(c, "Invalid transform expression");
        if (**at == '\\' && *++*at != delimiter)
            str_add_char(&part, '\\');
        str_add_char(&part, **at);
    }
    ++*at;
    return str_text(&part);
}

/* Returns the regex's flags. */
static unsigned take_flags(cmd *c, const char **at, tar_transform *x)
{
    static const char roles[] = "rshRSH";
    unsigned flags = 0;
    for (; **at && **at != ';'; ++*at) {
        const char *role = strchr(roles, **at);
        unsigned bit = role ? 1U << (role - roles) % 3 : 0;
        if (role)
            x->skipped_roles = role - roles < 3 ? x->skipped_roles & ~bit : x->skipped_roles | bit;
        else if (**at >= '0' && **at <= '9')
            x->occurrence = x->occurrence * 10 + (unsigned)(**at - '0');
        else if (!strchr("gix", **at))
            cmd_usage(c, "Unknown flag in transform expression: %c", **at);
        x->is_global |= **at == 'g';
        flags |= **at == 'i' ? REGEX_IGNORE_CASE : **at == 'x' ? REGEX_EXTENDED : 0;
    }
    return flags;
}

static void check_replacement(cmd *c, const tar_transform *x)
{
    for (const char *at = x->replacement; (at = strchr(at, '\\')); at += 2) {
        if (strchr("LUluE", at[1]))
            cmd_unsupported(c, "\\%c in --transform is not supported; rename the files first", at[1]);
        if (at[1] >= '0' && at[1] <= '9' && (size_t)(at[1] - '0') > regex_group_count(x->regex))
            cmd_usage(c, "Invalid transform replacement: back reference out of range");
    }
}

void tar_add_transforms(tar *t, const char *text)
{
    tar_transform **last = &t->transforms, defaults = { 0 };
    while (*last)
        last = &(*last)->next;
    for (; *text; text += *text == ';') {
        if (strncmp(text, "flags=", 6) == 0) {
            text += 6;
            defaults.skipped_roles = ~0U;
            take_flags(t->c, &text, &defaults);
            continue;
        }
        if (text[0] != 's' || !text[1])
            cmd_usage(t->c, "Invalid transform expression");
        char delimiter = text[1];
        text += 2;
        tar_transform *x = *last = task_zalloc(sizeof *x);
        const char *pattern = take_part(t->c, &text, delimiter), *error;
        x->replacement = take_part(t->c, &text, delimiter);
        x->skipped_roles = defaults.skipped_roles;
        if (!(x->regex = regex_new(span_of(pattern), take_flags(t->c, &text, x), &error)))
            cmd_usage(t->c, "Invalid transform expression: %s", error);
        check_replacement(t->c, x);
        last = &x->next;
    }
}

static void add_replacement(str *out, const char *replacement, const char *name, const regex_group *groups)
{
    for (const char *at = replacement; *at; at++) {
        bool is_escaped = *at == '\\';
        at += is_escaped;
        int group = is_escaped ? (*at >= '0' && *at <= '9' ? *at - '0' : -1) : *at == '&' ? 0 : -1;
        if (group < 0)
            str_add_char(out, *at);
        else if (groups[group].start != REGEX_UNSET)
            str_add(out, name + groups[group].start, groups[group].end - groups[group].start);
    }
}

static char *transform(const tar_transform *x, const char *name)
{
    span text = span_of(name);
    regex_group groups[MOST_GROUPS];
    size_t count = regex_group_count(x->regex) < MOST_GROUPS ? regex_group_count(x->regex) + 1 : MOST_GROUPS;
    str out = { 0 };
    size_t done = 0;
    unsigned number = 0;
    for (size_t from = 0; from <= text.len && regex_find(x->regex, text, from, groups, count);) {
        from = groups->end + (groups->start == groups->end);
        if (++number < x->occurrence)
            continue;
        str_add(&out, name + done, groups->start - done);
        add_replacement(&out, x->replacement, name, groups);
        done = groups->end;
        if (!x->is_global || done == text.len)
            break;
    }
    str_add_text(&out, name + done);
    return str_text(&out);
}

static const char *without_unsafe_start(tar *t, const char *name, name_role role)
{
    const char *rest = name;
    for (const char *at = name; *at; at += strcspn(at, "/"), at += *at == '/') {
        if (at[0] == '.' && at[1] == '.' && (!at[2] || at[2] == '/'))
            rest = at + 2;
    }
    rest += strspn(rest, "/");
    if (rest == name)
        return name;
    str message = { 0 };
    str_printf(&message, "Removing leading `%.*s' from %s", (int)(rest - name), name,
               role == OF_MEMBER ? "member names" : "hard link targets");
    bool was_told = false;
    for (size_t i = 0; i < t->told.count; i++)
        was_told |= strcmp(t->told.patterns[i], str_text(&message)) == 0;
    if (was_told) {
        str_free(&message);
    } else {
        pattern_list_add(&t->told, str_text(&message));
        cmd_warn(t->c, "%s", message.ptr);
    }
    return *rest ? rest : ".";
}

char *tar_rename(tar *t, const char *name, name_role role)
{
    char *result =
        task_strdup(role == OF_SYMLINK || opt_flag(t->c, ABSOLUTE) ? name : without_unsafe_start(t, name, role));
    for (const tar_transform *x = t->transforms; x; x = x->next) {
        if (x->skipped_roles & 1U << role)
            continue;
        char *before = result;
        result = transform(x, before);
        task_free(before);
    }
    return result;
}
