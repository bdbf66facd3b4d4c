/* JSON text to Python values. Tags, and numbers that need more than a machine word, go to hutch._decoding. */
#include "native.h"

#include <math.h>
#include <yyjson.h>

enum {
    KEPT_KEYS = 64,    /* records repeat their keys, so each is made once */
    WORD_DIGITS = 18,  /* always fit a long long */
    DOUBLE_DIGITS = 15 /* always survive a double */
};

typedef struct {
    const char *text;
    size_t len;
    PyObject *string;
} kept_key;

typedef struct {
    huge_numbers huge;
    kept_key *keys; /* NULL for a short text */
} reader;

static PyObject *string_of(yyjson_val *from)
{
    return PyUnicode_DecodeUTF8(unsafe_yyjson_get_str(from), (Py_ssize_t)unsafe_yyjson_get_len(from), NULL);
}

static PyObject *key_of(reader *r, yyjson_val *from)
{
    if (!r->keys)
        return string_of(from);
    const char *text = unsafe_yyjson_get_str(from);
    size_t len = unsafe_yyjson_get_len(from), hash = len;
    for (size_t i = 0; i < len; i++)
        hash = hash * 31 + (uint8_t)text[i];
    kept_key *kept = &r->keys[hash % KEPT_KEYS];
    if (!kept->string || kept->len != len || memcmp(kept->text, text, len) != 0) {
        Py_XDECREF(kept->string);
        *kept = (kept_key){ text, len, string_of(from) };
    }
    return Py_XNewRef(kept->string);
}

/* Whether `text`, a number with a fraction and no exponent, is the shortest decimal of `number`. */
static bool is_shortest(const char *text, size_t len, double number)
{
    if (len <= DOUBLE_DIGITS + 1)
        return true;
    char *shortest = PyOS_double_to_string(number, 'r', 0, 0, NULL);
    bool same = shortest && strlen(shortest) == len && memcmp(shortest, text, len) == 0;
    PyMem_Free(shortest);
    return same;
}

static PyObject *number_of(reader *r, const char *text, size_t len)
{
    size_t at = text[0] == '-';
    long long whole = 0;
    for (; at < len && at < WORD_DIGITS && text[at] >= '0' && text[at] <= '9'; at++)
        whole = whole * 10 + (text[at] - '0');
    if (at == len)
        return PyLong_FromLongLong(text[0] == '-' ? -whole : whole);
    if (text[at] == '.' && !memchr(text, 'e', len) && !memchr(text, 'E', len)) {
        char *end;
        double number = PyOS_string_to_double(text, &end, NULL);
        if (number != floor(number) && is_shortest(text, len, number))
            return PyFloat_FromDouble(number);
    }
    static PyObject *reader_of_numbers;
    if (PyErr_Occurred() || !helper(&reader_of_numbers, "hutch._decoding", "number"))
        return NULL;
    return PyObject_CallFunction(reader_of_numbers, "s#i", text, (Py_ssize_t)len, r->huge == HUGE_AS_FLOAT);
}

static PyObject *value_of(reader *r, yyjson_val *from);

static PyObject *list_of(reader *r, yyjson_val *from)
{
    Py_ssize_t count = (Py_ssize_t)unsafe_yyjson_get_len(from);
    PyObject *list = PyList_New(count);
    yyjson_val *child = unsafe_yyjson_get_first(from);
    for (Py_ssize_t i = 0; list && i < count; i++, child = unsafe_yyjson_get_next(child)) {
        PyObject *item = value_of(r, child);
        if (!item || PyList_SetItem(list, i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *untag_take(PyObject *dict)
{
    static PyObject *untagger;
    PyObject *value =
        helper(&untagger, "hutch._decoding", "untag") ? PyObject_CallFunctionObjArgs(untagger, dict, NULL) : NULL;
    Py_DECREF(dict);
    return value;
}

static PyObject *dict_of(reader *r, yyjson_val *from)
{
    size_t count = unsafe_yyjson_get_len(from);
    PyObject *dict = PyDict_New();
    yyjson_val *first = unsafe_yyjson_get_first(from), *child = first;
    for (size_t i = 0; dict && i < count; i++, child = unsafe_yyjson_get_next(child + 1)) {
        PyObject *key = key_of(r, child);
        PyObject *item = key ? value_of(r, child + 1) : NULL;
        if (!item || PyDict_SetItem(dict, key, item) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(item);
        Py_XDECREF(key);
    }
    bool tagged = count == 1 && strncmp(unsafe_yyjson_get_str(first), TAG_PREFIX, strlen(TAG_PREFIX)) == 0;
    return dict && tagged ? untag_take(dict) : dict;
}

static PyObject *value_of(reader *r, yyjson_val *from)
{
    switch (unsafe_yyjson_get_type(from)) {
    case YYJSON_TYPE_STR:
        return string_of(from);
    case YYJSON_TYPE_RAW:
        return number_of(r, unsafe_yyjson_get_raw(from), unsafe_yyjson_get_len(from));
    case YYJSON_TYPE_ARR:
        return list_of(r, from);
    case YYJSON_TYPE_OBJ:
        return dict_of(r, from);
    case YYJSON_TYPE_BOOL:
        return PyBool_FromLong(unsafe_yyjson_get_bool(from));
    default:
        Py_RETURN_NONE;
    }
}

static PyObject *read_text(reader *r, const char *text, size_t len, const yyjson_alc *allocator)
{
    yyjson_read_err problem;
    yyjson_doc *doc = yyjson_read_opts((char *)text, len, YYJSON_READ_NUMBER_AS_RAW, allocator, &problem);
    if (!doc && problem.code == YYJSON_READ_ERROR_MEMORY_ALLOCATION)
        return PyErr_NoMemory();
    if (!doc)
        return PyErr_Format(error_type, "the sandbox gave malformed JSON: %s at byte %zu", problem.msg, problem.pos);
    PyObject *value = value_of(r, yyjson_doc_get_root(doc));
    yyjson_doc_free(doc);
    return value;
}

PyObject *decode(const char *text, size_t len, huge_numbers huge)
{
    void *pool[512];
    if (yyjson_read_max_memory_usage(len, 0) <= sizeof pool) {
        yyjson_alc allocator;
        yyjson_alc_pool_init(&allocator, pool, sizeof pool);
        return read_text(&(reader){ huge, NULL }, text, len, &allocator);
    }
    kept_key keys[KEPT_KEYS] = { 0 };
    PyObject *value = read_text(&(reader){ huge, keys }, text, len, NULL);
    for (size_t i = 0; i < KEPT_KEYS; i++)
        Py_XDECREF(keys[i].string);
    return value;
}
