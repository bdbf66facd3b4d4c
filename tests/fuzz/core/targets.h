/* The targets in the trusted core. Each file says what its input is. */
#pragma once

#include "../fuzz.h"
#include "core/base/json.h"

void fuzz_policy(bytes input);
void fuzz_token(bytes input);
void fuzz_save(bytes input);
void fuzz_requests(bytes input);
void fuzz_url(bytes input);
void fuzz_path(bytes input);
void fuzz_schema(bytes input);

void prepare_save(bytes seed, buf *input);

/* Whether `path` is absolute, and has no NUL and no part that is empty, "." or "..". */
bool path_is_resolved(bytes path);

/* NULL unless `text` is JSON. */
json *json_or_null(arena *a, bytes text);

/* Checks that a function of the API succeeds and gives JSON. */
void check_gives_json(hutch_status (*report)(hutch_sandbox *, hutch_data **, hutch_error *), hutch_sandbox *box);

/* requests.c: the application that `requests` and `save` both play. Its events are checked against its policy. */
hutch_options application_options(void);
void application_run(hutch_sandbox *box, bytes script);
void application_approve_and_resume(hutch_sandbox *box);

/* fixed_folder.c: the only host path that can be mounted. */
#define FIXED_FOLDER "fixed"

/* scripted_guest.c: the guest stops the program if this ever comes into its memory. */
extern bytes forbidden_to_guest;
