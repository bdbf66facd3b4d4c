/* A JSON Schema, compiled to the keywords that hutch enforces. docs/schemas.md lists them. */
#pragma once

#include "core/base/json.h"

/* Kinds of value, as bits. */
enum {
    KIND_STRING = 1 << 0,
    KIND_INTEGER = 1 << 1,
    KIND_FRACTION = 1 << 2,
    KIND_BOOLEAN = 1 << 3,
    KIND_ARRAY = 1 << 4,
    KIND_OBJECT = 1 << 5,
    KIND_NULL = 1 << 6,
    KIND_BYTES = 1 << 7,
    KIND_DATE = 1 << 8,
    KIND_DECIMAL = 1 << 9,
    KIND_TEXT_TAGS = KIND_DATE | KIND_DECIMAL, /* where a string is wanted, these become their text */
    KIND_NUMBER = KIND_INTEGER | KIND_FRACTION,
    KIND_TAGS = KIND_BYTES | KIND_TEXT_TAGS,
    KIND_JSON = KIND_BYTES - 1,
    KIND_ANY = KIND_JSON | KIND_TAGS,
};

typedef enum { AT_LEAST, ABOVE, AT_MOST, BELOW, MULTIPLE_OF, BOUND_COUNT } bound;
typedef enum { SIZE_OF_STRING, SIZE_OF_ARRAY, SIZE_OF_OBJECT, SIZE_COUNT } size_kind;

/* What a schema says of the keys that it does not list. */
typedef enum {
    KEYS_UNSAID,   /* nothing, and it lists none */
    KEYS_LISTED,   /* nothing, but it lists some: a key that no schema of the value lists is an error */
    KEYS_OPEN,     /* they are welcome, if they pass `other_values` */
    KEYS_FORBIDDEN /* "additionalProperties": false */
} other_keys;

typedef struct schema schema;

typedef struct {
    const schema **at;
    uint32_t count;
} schema_list;

typedef struct {
    bytes key;
    const schema *value; /* NULL for a key that only "required" names */
    bool required;
} property;

/* The keywords that most schemas lack. */
typedef struct {
    const json *bounds[BOUND_COUNT];
    uint64_t least[SIZE_COUNT], most[SIZE_COUNT];
    const schema *key_names;
    bool unique;
} schema_limits;

/* Following `parts`, `branches` and `negated` never loops, and reaches few enough schemas to need no further bound. */
struct schema {
    const json *source;
    const json *constant, *choices; /* const and enum */
    const json *fallback;           /* default */
    const schema_limits *limits;    /* may be NULL */
    const schema *other_values, *items, *negated;
    property *properties;
    schema_list prefix;   /* the first items of an array */
    schema_list parts;    /* $ref and allOf */
    schema_list branches; /* anyOf or oneOf; where there are both, the second is a part */
    bytes name;           /* for the target of a $ref, the last step to it; empty for the root */
    uint32_t property_count;
    uint16_t kinds;
    uint16_t unsure; /* the kinds of value on which it has a keyword that is left to the tool */
    other_keys others;
    bool referenced; /* by some $ref */
    bool exclusive;  /* `branches` is oneOf */
    bool nullable;   /* null passes, whatever else is said */
    bool base64;     /* the length of bytes is that of their base64 */

    /* For the compiler. */
    uint8_t height;
    uint32_t reach;
    schema *next;
};

/* The result lives in `a` and points into `source`. HUTCH_INVALID says which keyword cannot be enforced. */
hutch_status schema_compile(arena *a, const json *source, const schema **out, hutch_error *err);

const property *schema_property(const schema *s, bytes key);

/* The default that `s` or one of its parts gives, or NULL. */
const json *schema_default(const schema *s);

/* The kinds of value that may pass, parts and branches considered. */
unsigned schema_kinds(const schema *s);
