/* JSON as the core sees it: parsed once into a tree, with numbers kept as their exact text. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

/* No limit on depth may be set above this, so code may recurse on a tree with small frames. */
enum { JSON_DEEPEST = 256 };

/* A value that JSON lacks is an object with one of these as its only key, and a string under it. */
#define JSON_TAG_PREFIX "$hutch:"
#define JSON_TAG_BYTES JSON_TAG_PREFIX "bytes" /* base64, padded */
#define JSON_TAG_DATE JSON_TAG_PREFIX "date"   /* a JavaScript Date, as toISOString() writes it */
/* Only in a call's arguments, where a plain fraction stands for a double: the digits of a number that no double holds.
 */
#define JSON_TAG_DECIMAL JSON_TAG_PREFIX "decimal"
#define JSON_TAG_NUMBER JSON_TAG_PREFIX "number" /* "NaN", "Infinity" or "-Infinity"; never in a call's arguments */

typedef enum { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } json_type;

typedef struct json {
    json_type type;
    uint32_t count;     /* of items or members */
    bytes key;          /* of this value, when it is a member */
    bytes text;         /* a string's content, or a number as it was written. A NUL follows a key or string */
    struct json *first; /* item or member */
    struct json *next;  /* in the array or object that holds this value */
} json;

#define JSON_EACH(item, parent) for (json *item = (parent)->first; item; item = item->next)

/* Refuses malformed text, invalid UTF-8, a duplicate key, and nesting past `max_depth`, with HUTCH_INVALID.
 * The tree lives in `a` and does not point into `text`. */
hutch_status json_parse(arena *a, bytes text, size_t max_depth, json **out, hutch_error *err);

/* Whether `text` is well formed and within `max_depth`, without making a tree or looking for duplicate keys. */
hutch_status json_validate(bytes text, size_t max_depth);

/* The member of `object` with that key. NULL if there is none, or if `object` is NULL or no object. */
json *json_member(const json *object, bytes key);
json *json_get(const json *object, const char *key);

/* The string under `tag`, if `value` is that tag. Otherwise NULL. */
const json *json_tagged(const json *value, const char *tag);

/* How deeply `text` nests, without parsing it. */
size_t json_depth(bytes text);

/* Whether its arrays and objects have more than `most` items and members in all, without parsing it. */
bool json_has_more_items(bytes text, size_t most);

/* Writes on one line, without spaces. */
void json_write(buf *out, const json *value);

/* Writes a quoted string, with U+FFFD in place of invalid UTF-8. */
void json_write_string(buf *out, bytes text);

/* For messages: like json_write(), but cut with "..." after about `max_bytes`. */
void json_write_brief(buf *out, const json *value, size_t max_bytes);
