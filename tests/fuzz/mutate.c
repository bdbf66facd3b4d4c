/* Runs the target that $FUZZ_TARGET names, without libFuzzer.
 *
 *     PROGRAM COUNT WORDS FILE...   runs each file, and COUNT mutants of it. The file WORDS has a word on each line
 *     PROGRAM prepare FILE...       turns seeds into inputs, in place
 *
 * A file's mutants depend only on its content and the words. The input at hand is kept in the file `last-input`. */
#include "fuzz.h"

#include "../unit/check.h"
#include "core/base/wire.h"

#include <stdlib.h>

static buf read_file(const char *path)
{
    buf content = { 0 };
    char piece[4096];
    FILE *file = fopen(path, "rb");
    HOLDS(file);
    for (size_t len; (len = fread(piece, 1, sizeof piece, file));)
        buf_add(&content, (bytes){ piece, len });
    fclose(file);
    return content;
}

static void write_file(const char *path, bytes content)
{
    FILE *file = fopen(path, "wb");
    HOLDS(file && fwrite(content.ptr, 1, content.len, file) == content.len && fclose(file) == 0);
}

static void prepare(const char *path)
{
    buf seed = read_file(path), input = { 0 };
    surroundings_reset();
    chosen_target()->prepare(buf_bytes(&seed), &input);
    write_file(path, buf_bytes(&input));
    buf_free(&seed);
    buf_free(&input);
}

static bytes some_part(uint64_t *random, bytes text, size_t longest)
{
    text = bytes_from(text, check_random(random, text.len + 1));
    text.len = check_random(random, (text.len < longest ? text.len : longest) + 1);
    return text;
}

static bytes some_word(uint64_t *random, bytes words)
{
    size_t start = check_random(random, words.len), end = start;
    while (start && words.ptr[start - 1] != '\n')
        start--;
    while (end < words.len && words.ptr[end] != '\n')
        end++;
    return (bytes){ words.ptr + start, end - start };
}

/* Replaces a part with a byte, a word, another part, or nothing. */
static void mutate(uint64_t *random, bytes words, buf *input)
{
    bytes old = buf_bytes(input);
    char byte = (char)check_random(random, 256);
    uint64_t how = check_random(random, 5);
    bytes gone = some_part(random, old, how < 2 ? 1 : 8);
    bytes put = how < 2    ? (bytes){ &byte, 1 }
                : how == 2 ? some_word(random, words)
                : how == 3 ? some_part(random, old, 32)
                           : BYTES("");
    replace_part(input, (size_t)(gone.ptr - old.ptr), gone.len, put);
}

static void run_with_mutants(const char *path, unsigned long count, bytes words)
{
    buf seed = read_file(path), input = { 0 };
    uint64_t random = wire_hash(0, buf_bytes(&seed));
    for (unsigned long i = 0; i <= count; i++) {
        buf_reset(&input);
        buf_add(&input, buf_bytes(&seed));
        for (uint64_t changes = i ? 1 + check_random(&random, 3) : 0; changes; changes--)
            if (!sometimes_make_extreme(&random, &input))
                mutate(&random, words, &input);
        write_file("last-input", buf_bytes(&input));
        LLVMFuzzerTestOneInput((const uint8_t *)buf_bytes(&input).ptr, input.len);
    }
    buf_free(&seed);
    buf_free(&input);
}

int main(int argc, char **argv)
{
    HOLDS(argc > 2);
    if (strcmp(argv[1], "prepare") == 0) {
        for (int i = 2; i < argc && chosen_target()->prepare; i++)
            prepare(argv[i]);
        return 0;
    }
    buf words = read_file(argv[2]);
    for (int i = 3; i < argc; i++)
        run_with_mutants(argv[i], strtoul(argv[1], NULL, 10), buf_bytes(&words));
    buf_free(&words);
    return 0;
}
