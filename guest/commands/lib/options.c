/* Parsing a command's options as GNU getopt does, and --help. */
#include "commands/lib/command.h"

#include "kernel/host.h"

typedef struct {
    cmd *c;
    char **next, **end;
    unsigned flags;
} parser;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static uint64_t times(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static uint64_t take_digits(const char **text)
{
    uint64_t number = 0;
    for (; is_digit(**text); ++*text) {
        number = times(number, 10);
        unsigned digit = (unsigned)(**text - '0');
        number = number > UINT64_MAX - digit ? UINT64_MAX : number + digit;
    }
    return number;
}

bool parse_count(const char *text, uint64_t *out)
{
    static const char powers[] = "KMGTPEZY";
    text += strspn(text, " \t\n");
    text += *text == '+';
    if (!is_digit(*text))
        return false;
    uint64_t number = take_digits(&text);
    if (strcmp(text, "b") == 0) {
        number = times(number, 512);
    } else if (*text) {
        const char *power = strchr(powers, *text == 'k' ? 'K' : *text == 'm' ? 'M' : *text);
        bool decimal = strcmp(text + 1, "B") == 0;
        if (!power || (text[1] && !decimal && strcmp(text + 1, "iB") != 0))
            return false;
        for (; power != powers; power--)
            number = times(number, decimal ? 1000 : 1024);
        number = times(number, decimal ? 1000 : 1024);
    }
    *out = number;
    return true;
}

/* The option that the one at `index` is a spelling of. */
static int main_spelling(const command *self, size_t index)
{
    while (index && !self->options[index].help)
        index--;
    return (int)index;
}

static void describe_spelling(str *line, const cmd_option *option, bool last)
{
    static const char *const values[] = { [OPT_FLAG] = "",
                                          [OPT_TEXT] = " VALUE",
                                          [OPT_COUNT] = " N",
                                          [OPT_OPTIONAL] = "[=VALUE]",
                                          [OPT_PAIR] = " NAME VALUE" };
    if (option->letter)
        str_printf(line, "%s-%c", line->len ? ", " : "", option->letter);
    if (option->name)
        str_printf(line, "%s--%s", line->len ? ", " : "    ", option->name);
    if (last)
        str_add_text(line, option->kind == OPT_OPTIONAL && !option->name ? "[VALUE]" : values[option->kind]);
}

static _Noreturn void show_help(cmd *c)
{
    const command *self = c->self;
    put_format(&c->out, "Usage: %s %s\n%s\n%s", self->name, self->usage, self->summary, self->option_count ? "\n" : "");
    str line = { 0 };
    for (size_t i = 0; i < self->option_count; i++) {
        bool last = i + 1 == self->option_count || self->options[i + 1].help;
        describe_spelling(&line, &self->options[i], last);
        if (last) {
            put_format(&c->out, "  %-30s  %s\n", str_text(&line), self->options[main_spelling(self, i)].help);
            line.len = 0;
        }
    }
    cmd_exit(c, 0);
}

static cmd_given *add_given(cmd *c, int index)
{
    if (c->given_count % 16 == 0)
        c->given = task_resize_array(c->given, (size_t)c->given_count + 16, sizeof *c->given);
    cmd_given *given = &c->given[c->given_count++];
    *given = (cmd_given){ .index = index, .operands_before = c->argc };
    return given;
}

static const char *take_value(parser *p, const cmd_option *option, bool is_long)
{
    if (p->next < p->end)
        return *p->next++;
    if (is_long)
        cmd_usage(p->c, "option '--%s' requires an argument", option->name);
    cmd_usage(p->c, "option requires an argument -- '%c'", option->letter);
}

static void accept(parser *p, size_t index, const char *value, bool is_long)
{
    const cmd_option *option = &p->c->self->options[index];
    cmd_given *given = add_given(p->c, main_spelling(p->c->self, index));
    if (!value && option->kind != OPT_FLAG && option->kind != OPT_OPTIONAL)
        value = take_value(p, option, is_long);
    given->value = value;
    if (option->kind == OPT_PAIR)
        given->second = take_value(p, option, is_long);
    if (option->kind != OPT_COUNT || parse_count(value, &given->count))
        return;
    if (is_long)
        cmd_fail(p->c, "invalid number for --%s: ‘%s’", option->name, value);
    cmd_fail(p->c, "invalid number for -%c: ‘%s’", option->letter, value);
}

/* Returns the index, or -1. */
static int find_long(cmd *c, const char *word, span name)
{
    const command *self = c->self;
    int found = -1;
    bool ambiguous = false;
    str candidates = { 0 };
    for (size_t i = 0; i < self->option_count; i++) {
        const char *other = self->options[i].name;
        if (!other || strncmp(other, name.ptr, name.len) != 0)
            continue;
        if (!other[name.len])
            return (int)i;
        str_printf(&candidates, " '--%s'", other);
        if (found < 0)
            found = (int)i;
        ambiguous |= main_spelling(self, i) != main_spelling(self, (size_t)found);
    }
    if (ambiguous)
        cmd_usage(c, "option '%s' is ambiguous; possibilities:%s", word, str_text(&candidates));
    return found;
}

static void parse_long(parser *p, const char *word)
{
    cmd *c = p->c;
    span name = { word + 2, strcspn(word + 2, "=") };
    const char *value = name.ptr[name.len] ? name.ptr + name.len + 1 : NULL;
    int index = name.len ? find_long(c, word, name) : -1;
    if (index >= 0) {
        if (value && c->self->options[index].kind == OPT_FLAG)
            cmd_usage(c, "option '--%s' doesn't allow an argument", c->self->options[index].name);
        accept(p, (size_t)index, value, true);
        return;
    }
    if (name.len && strncmp("help", name.ptr, name.len) == 0)
        show_help(c);
    if (name.len && strncmp("version", name.ptr, name.len) == 0) {
        put_format(&c->out, "%s (hutch, with the options of the GNU tools)\n", c->self->name);
        cmd_exit(c, 0);
    }
    host_note("%s has no option --%.*s here; `%s --help` lists its options", c->self->name, (int)name.len, name.ptr,
              c->self->name);
    cmd_usage(c, "unrecognized option '%s'", word);
}

static void parse_letters(parser *p, const char *letters)
{
    const command *self = p->c->self;
    while (*letters) {
        if (p->flags & CMD_DIGITS && is_digit(*letters)) {
            const char *digits = letters;
            cmd_given *given = add_given(p->c, OPTION_DIGITS);
            given->count = take_digits(&letters);
            given->value = task_memdup(digits, (size_t)(letters - digits));
            continue;
        }
        char letter = *letters++;
        size_t index = 0;
        while (index < self->option_count && self->options[index].letter != letter)
            index++;
        if (index == self->option_count) {
            host_note("%s has no option -%c here; `%s --help` lists its options", self->name, letter, self->name);
            cmd_usage(p->c, "invalid option -- '%c'", letter);
        }
        bool is_flag = self->options[index].kind == OPT_FLAG;
        accept(p, index, is_flag || !*letters ? NULL : letters, false);
        if (!is_flag)
            return;
    }
}

static bool is_operand(const char *word, unsigned flags)
{
    return word[0] != '-' || !word[1] || (flags & CMD_NEGATIVE_NUMBERS && (is_digit(word[1]) || word[1] == '.'));
}

void cmd_parse(cmd *c, int argc, char **argv, unsigned flags)
{
    parser p = { c, argv, argv + argc, flags };
    bool only_operands = flags & CMD_RAW_ARGS;
    if (argc == 1 && only_operands && strcmp(argv[0], "--help") == 0)
        show_help(c);
    c->argv = task_resize_array(NULL, (size_t)argc + 1, sizeof *c->argv);
    c->argc = 0;
    while (p.next < p.end) {
        char *word = *p.next++;
        if (only_operands || is_operand(word, flags)) {
            c->argv[c->argc++] = word;
            only_operands |= (flags & CMD_OPTIONS_FIRST) != 0;
        } else if (word[1] != '-') {
            parse_letters(&p, word + 1);
        } else if (word[2]) {
            parse_long(&p, word);
        } else {
            only_operands = true;
        }
    }
    c->argv[c->argc] = NULL;
}

const cmd_given *opt_last(const cmd *c, int index)
{
    for (int i = c->given_count; i--;)
        if (c->given[i].index == index)
            return &c->given[i];
    return NULL;
}

bool opt_flag(const cmd *c, int index)
{
    return opt_last(c, index) != NULL;
}

const char *opt_text(const cmd *c, int index, const char *otherwise)
{
    const cmd_given *given = opt_last(c, index);
    return given && given->value ? given->value : otherwise;
}

uint64_t opt_count(const cmd *c, int index, uint64_t otherwise)
{
    const cmd_given *given = opt_last(c, index);
    return given ? given->count : otherwise;
}

int opt_latest(const cmd *c, int first, int last, int otherwise)
{
    for (int i = c->given_count; i--;)
        if (c->given[i].index >= first && c->given[i].index <= last)
            return c->given[i].index;
    return otherwise;
}
