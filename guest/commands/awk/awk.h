/* The state of one run of awk. A program is parsed to a tree (syntax.h) and compiled (code.h) for machine.c. */
#pragma once

#include "commands/awk/code.h"
#include "commands/lib/command.h"

/* The first globals. Changing one up to LAST_SPECIAL has effects. */
typedef enum {
    VAR_NF,
    VAR_FS,
    VAR_FPAT,
    VAR_FIELDWIDTHS,
    VAR_RS,
    VAR_IGNORECASE,
    VAR_OFS,
    VAR_CONVFMT,
    LAST_SPECIAL = VAR_CONVFMT,
    VAR_ORS,
    VAR_OFMT,
    VAR_SUBSEP,
    VAR_NR,
    VAR_FNR,
    VAR_FILENAME,
    VAR_RT,
    VAR_RSTART,
    VAR_RLENGTH,
    VAR_ERRNO,
    VAR_ARGC,
    VAR_ARGIND,
    VAR_ARGV,
    VAR_ENVIRON,
    VAR_PROCINFO,
    BUILT_IN_VARIABLES,
} built_in_variable;

typedef enum { SPLIT_BLANKS, SPLIT_BYTE, SPLIT_CHARS, SPLIT_REGEX, SPLIT_CSV, SPLIT_CONTENT, SPLIT_WIDTHS } split_kind;

typedef struct {
    size_t skip, width;
} field_width;

typedef struct {
    split_kind kind;
    char byte, other_byte; /* SPLIT_BYTE splits at both */
    value pattern;
    field_width *widths;
    size_t width_count;
} splitter;

/* Where the fields of a text lie, as far as it has been split. */
typedef struct {
    regex_group *items;
    size_t count, capacity;
    size_t at;
    bool is_complete;
} field_bounds;

typedef struct {
    value whole, missing; /* the second is what a field past the last holds */
    bool is_stale;        /* a field has changed since `whole` was made */
    field_bounds bounds;
    value *fields; /* each is unset until it is used */
    size_t fields_used, field_capacity;
    splitter splitter;
    built_in_variable split_by; /* FS, FPAT or FIELDWIDTHS: the last that was set */
} awk_record;

/* A part of the program's text. */
typedef struct {
    size_t start;
    const char *name;
} source_piece;

typedef struct {
    reader *in; /* NULL between files */
    reader file;
    size_t next_argument;
    bool saw_file, is_over;
    bool edits_in_place;
    str edited_path, temporary_path; /* empty unless a file is being edited */
    writer temporary;
} main_input;

struct awk {
    cmd *c;
    bool by_bytes, csv, ignores_case;
    string_pool pool;
    string *empty;
    str scratch, digits;
    bool is_converting; /* with CONVFMT or OFMT */

    str source;
    source_piece *pieces;
    size_t piece_count;
    instruction *code;
    origin *origins;
    value *constants, *globals;
    size_t global_count;
    array *global_slots, *function_numbers; /* by name */
    routine rules[RULE_KINDS], *functions;

    struct machine *idle_machines;
    const instruction *at; /* NULL when no rule is running */
    rule_kind phase;
    int status;
    bool is_ending, has_failed;

    awk_record record;
    value record_separator; /* a pattern, unless it is one byte */
    main_input input;
    reader standard_input;
    writer *out;
    array *streams[REDIRECT_APPEND]; /* by name */
    size_t open_output_files;

    array *patterns; /* by source */
    field_bounds pieces_of_split;
    struct {
        value text;
        size_t chars, bytes;
    } last_position;   /* keeps a walk through a string that is not ASCII linear */
    struct zone *zone; /* the last that was used, and its ENVIRON["TZ"] */
    value zone_name;
    double seed;
    uint64_t random_state;
};

/* ---- awk.c ---- */

/* Runs the END rules unless they have begun, closes everything and ends the task. */
_Noreturn void awk_exit(awk *a);
_Noreturn void awk_fail(awk *a, const char *format, ...) PRINTF_LIKE(2);

/* "cmd. line:3", in the task's heap. */
char *awk_describe_offset(const awk *a, size_t offset);

/* Appends a file to a->source. Returns false if it needs no parsing. */
bool awk_include(awk *a, const char *name);

/* ---- variables.c ---- */

void awk_make_variables(awk *a);

/* Makes the global if it is new. A NULL name makes one that the program cannot see. */
uint32_t awk_global_slot(awk *a, string *name);

/* Does the assignment if `word` has the form name=value. */
bool awk_assign_word(awk *a, span word);

/* Call these around each change to a special variable. */
void awk_special_will_change(awk *a, built_in_variable which);
void awk_special_changed(awk *a, built_in_variable which);

/* Appends the text of a string literal. */
void awk_unescape(str *out, span text);

/* For the built-in variables that are used as text. */
static inline span variable_text(awk *a, built_in_variable which)
{
    return text_of(a, &a->globals[which]);
}

/* ---- machine.c ---- */

outcome awk_run_rules(awk *a, rule_kind kind);

/* NULL if the program has no such function. */
const routine *awk_function_named(awk *a, value *name);
value awk_call(awk *a, const routine *function, const value *args, size_t count);

/* ---- split.c ---- */

/* As FS is understood. */
splitter awk_splitter_for(awk *a, value *separator);

/* Goes on until `bounds` has `wanted` fields, or all of them. `text` must be the whole of a `string`. */
void awk_split(awk *a, const splitter *how, span text, field_bounds *bounds, size_t wanted);
value awk_field_value(awk *a, const splitter *how, span text, regex_group bounds);

/* ---- record.c ---- */

void awk_set_record(awk *a, span text);
size_t awk_field_count(awk *a);
void awk_set_field_count(awk *a, double count);

/* Valid until the record or a field is next used. */
value *awk_field(awk *a, size_t index);
value *awk_field_to_change(awk *a, size_t index);
void awk_field_changed(awk *a, size_t index);
void awk_choose_splitter(awk *a);

/* ---- input.c ---- */

/* Sets RT. *record is valid until the next read. */
bool awk_read_record(awk *a, reader *in, span *record);

/* The next record of the files that ARGV names. */
bool awk_read_main(awk *a, span *record);
void awk_end_file(awk *a);

/* Puts the edited file in its place, or with `keep` false leaves the old one. */
void awk_finish_edit(awk *a, bool keep);

/* ---- streams.c ---- */

writer *awk_output(awk *a, redirection kind, value *name);

/* NULL if it cannot be opened. */
reader *awk_input(awk *a, redirection kind, value *name);

/* Fails if `w` has. */
void awk_check_output(awk *a, writer *w, value *name);
void awk_set_errno(awk *a, int error);
void awk_close_all(awk *a);
value awk_close(const builtin_call *call);
value awk_fflush(const builtin_call *call);
value awk_system(const builtin_call *call);

/* ---- format.c ---- */

/* printf. It may change the arguments. */
void awk_format(awk *a, str *out, span format, value *args, size_t count);

/* As an integer if it is one, and otherwise by CONVFMT or OFMT. Valid until the next call. */
span awk_number_text(awk *a, double number, built_in_variable format);

/* ---- matching.c ---- */

/* A new reference to the pattern that a value stands for. Fails if it is not well formed. */
value awk_pattern_for(awk *a, value *v);

/* NULL, and *error, if it is not well formed. */
pattern *awk_pattern_new(awk *a, string *source, const char **error);

/* Turns `v` into a pattern. The result lives as long as `v`. */
regex *awk_regex_of(awk *a, value *v);

/* sub() and gsub(). Returns the count, and if that is not 0 gives the new text. */
size_t awk_substitute(awk *a, value *pattern_and_replacement, value *subject, bool global, value *result);
value awk_gensub(const builtin_call *call);
value awk_match(const builtin_call *call);
value awk_split_text(const builtin_call *call);

/* The characters in the first `bytes` bytes of `s`. */
size_t awk_chars_before(const awk *a, string *s, size_t bytes);
