/* What the fuzz targets share. An input is text in sections, with a line of "%%" between them. */
#pragma once

#include "core/base/buf.h"
#include "hutch.h"

typedef struct {
    const char *name;
    void (*run)(bytes input);
    void (*prepare)(bytes seed, buf *input); /* optional: makes an input of what run.py gives as a seed */
} fuzz_target;

/* Each program defines these. */
extern const fuzz_target fuzz_targets[];
extern const size_t fuzz_target_count;

/* The one that $FUZZ_TARGET names. */
const fuzz_target *chosen_target(void);

#define SECTION_BREAK "\n%%\n"

/* Takes the next section off *rest, whose ptr becomes NULL after the last. Later ones are empty. Each is a block of
 * exactly its size, so that ASan sees a read past it, and lasts until the input is done. */
bytes next_section(bytes *rest);

/* A copy with a NUL after it, which lasts as long. */
char *as_text(bytes data);

/* Runs one input, with the clock and entropy as they are for every other. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

_Noreturn void property_failed(const char *file, int line, const char *what);
void same_at(bytes a, bytes b, const char *file, int line);

#define HOLDS(condition) ((condition) ? (void)0 : property_failed(__FILE__, __LINE__, #condition))
#define SAME(a, b) same_at(a, b, __FILE__, __LINE__)

bytes data_bytes(const hutch_data *data);
bytes result_part(hutch_result *result, uint32_t part);

/* Steps a run until it ends or pauses. A call is answered with its own arguments and a request with a fixed response,
 * after `inspect`, if there is one, has seen the event. Waiting takes no time. */
hutch_result *run_to_result(hutch_sandbox *box, void (*inspect)(const hutch_event *event));

/* extremes.c */
void replace_part(buf *text, size_t at, size_t len, bytes with);
bool sometimes_make_extreme(uint64_t *random, buf *text);

/* surroundings.c */
void surroundings_reset(void);
void surroundings_wait(uint64_t ms);
