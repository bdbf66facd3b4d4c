/* Python values to JSON text. The types that JSON has are written here; hutch._encoding reduces the others to them. */
#include "native.h"

#include <math.h>
#include <yyjson.h>

/* How often one value may be reduced: an Enum's value may be a date, which becomes a string. */
enum { MOST_REDUCTIONS = 8 };

/* A container that is being written, and the place in it. */
typedef struct {
    PyObject *container; /* as the application gave it */
    PyObject *key;       /* NULL in an array */
    Py_ssize_t index;
} step;

typedef struct {
    char *start, *at, *end;
    const char *root;
    uint64_t max_bytes, max_depth;
    size_t depth;
    step trail[DEEPEST];
    char first[512];
} writer;

static PyObject *reducer, *key_namer, *refuser, *raw_type, *unfit_type;

static bool load_helpers(void)
{
    return helper(&reducer, "hutch._encoding", "reduce") && helper(&key_namer, "hutch._encoding", "key_text") &&
           helper(&refuser, "hutch._encoding", "refuse") && helper(&raw_type, "hutch._encoding", "Raw") &&
           helper(&unfit_type, "hutch._encoding", "UnfitError");
}

/* Raises an error that names the place `depth` steps along the trail. Returns false. */
static bool refuse_at(writer *w, size_t depth, PyObject *problem_take)
{
    PyObject *path = problem_take && load_helpers() ? PyList_New(0) : NULL;
    for (size_t i = 0; path && i < depth; i++) {
        PyObject *part = w->trail[i].key ? Py_NewRef(w->trail[i].key) : PyLong_FromSsize_t(w->trail[i].index);
        if (!part || PyList_Append(path, part) < 0)
            Py_CLEAR(path);
        Py_XDECREF(part);
    }
    if (path)
        Py_XDECREF(PyObject_CallFunction(refuser, "sOO", w->root, path, problem_take));
    Py_XDECREF(path);
    Py_XDECREF(problem_take);
    return false;
}

static bool refuse(writer *w, const char *problem)
{
    return refuse_at(w, w->depth, PyUnicode_FromString(problem));
}

/* A cycle shows itself by reaching a limit, so it is only looked for then. */
static bool refuse_excess(writer *w, const char *problem, uint64_t limit)
{
    for (size_t inner = 1; inner < w->depth; inner++)
        for (size_t outer = 0; outer < inner; outer++)
            if (w->trail[outer].container == w->trail[inner].container)
                return refuse_at(w, inner, PyUnicode_FromString("it is a cycle: it contains itself"));
    return refuse_at(w, w->depth, PyUnicode_FromFormat(problem, (unsigned long long)limit));
}

/* Gives a helper's complaint its path. Any other exception is the application's own, and stays. Returns false. */
static bool place_failure(writer *w)
{
    if (!PyErr_ExceptionMatches(unfit_type))
        return false;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    refuse_at(w, w->depth, PyObject_Str(value));
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return false;
}

static bool grow(writer *w, size_t extra)
{
    size_t len = (size_t)(w->at - w->start);
    if (len + extra > w->max_bytes)
        return refuse_excess(w, "the value is larger than %llu bytes (the limit value_mb); return less at a time",
                             w->max_bytes);
    if (PyErr_CheckSignals() < 0)
        return false;
    size_t capacity = len * 2 + extra + 4096;
    if (capacity > w->max_bytes)
        capacity = (size_t)w->max_bytes;
    char *start = PyMem_Realloc(w->start == w->first ? NULL : w->start, capacity);
    if (!start)
        return PyErr_NoMemory() != NULL;
    if (w->start == w->first)
        memcpy(start, w->first, len);
    w->start = start;
    w->at = start + len;
    w->end = start + capacity;
    return true;
}

static inline bool put(writer *w, const char *data, size_t len)
{
    if (len > (size_t)(w->end - w->at) && !grow(w, len))
        return false;
    memcpy(w->at, data, len);
    w->at += len;
    return true;
}

static inline bool put_char(writer *w, char c)
{
    return put(w, &c, 1);
}

static bool put_escape(writer *w, uint8_t c)
{
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt", hex[] = "0123456789abcdef";
    const char *found = c ? strchr(special, c) : NULL;
    if (found)
        return put(w, (char[]){ '\\', letters[found - special] }, 2);
    return put(w, (char[]){ '\\', 'u', '0', '0', hex[c >> 4], hex[c & 15] }, 6);
}

static bool put_quoted(writer *w, const char *text, size_t len)
{
    if (!put_char(w, '"'))
        return false;
    for (size_t done = 0;;) {
        size_t plain = done;
        while (plain < len && (uint8_t)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        if (!put(w, text + done, plain - done))
            return false;
        if (plain == len)
            return put_char(w, '"');
        if (!put_escape(w, (uint8_t)text[plain]))
            return false;
        done = plain + 1;
    }
}

static const char *utf8_of(writer *w, PyObject *string, size_t *len)
{
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(string, &size);
    if (!text && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) {
        PyErr_Clear();
        refuse(w, "it has a lone surrogate, which is not Unicode text; use bytes for such data");
    }
    *len = (size_t)size;
    return text;
}

static bool put_integer(writer *w, long long number)
{
    char digits[24], *at = digits + sizeof digits;
    unsigned long long rest = number < 0 ? 0 - (unsigned long long)number : (unsigned long long)number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    return put(w, at, (size_t)(digits + sizeof digits - at));
}

/* The shortest decimal, always with a point or an exponent. yyjson finds it several times faster than repr(). */
static bool put_finite(writer *w, double number)
{
    void *pool[64];
    yyjson_alc allocator;
    yyjson_mut_val value = { 0 };
    size_t len = 0;
    yyjson_alc_pool_init(&allocator, pool, sizeof pool);
    yyjson_mut_set_real(&value, number);
    const char *text = yyjson_mut_val_write_opts(&value, 0, &allocator, &len, NULL);
    return text ? put(w, text, len) : PyErr_NoMemory() != NULL;
}

static bool put_value(writer *w, PyObject *value, PyObject *original, int reductions);

static step *descend(writer *w, PyObject *container, char bracket)
{
    if (w->depth >= w->max_depth) {
        refuse_excess(w, "it is nested more than %llu levels deep (the limit value_depth)", w->max_depth);
        return NULL;
    }
    if (!put_char(w, bracket))
        return NULL;
    w->trail[w->depth] = (step){ .container = container };
    return &w->trail[w->depth++];
}

static bool ascend(writer *w, char bracket)
{
    w->depth--;
    return put_char(w, bracket);
}

static bool put_array(writer *w, PyObject *items, PyObject *original)
{
    step *here = descend(w, original, '[');
    PyObject *iterator = here ? PyObject_GetIter(items) : NULL;
    if (!iterator)
        return false;
    bool fine = true;
    for (PyObject *item; fine && (item = PyIter_Next(iterator)); here->index++) {
        fine = (here->index == 0 || put_char(w, ',')) && put_value(w, item, item, 0);
        Py_DECREF(item);
    }
    Py_DECREF(iterator);
    return fine && !PyErr_Occurred() && ascend(w, ']');
}

/* Keys other than strings can collide, so once one is met, `*taken` holds the text of all. */
static PyObject *name_odd_key(writer *w, PyObject *dict, PyObject *key, PyObject **taken)
{
    if (!load_helpers() || (!*taken && !(*taken = PySet_New(NULL))))
        return NULL;
    PyObject *name = PyObject_CallFunctionObjArgs(key_namer, key, dict, *taken, NULL);
    if (!name) {
        w->depth--;
        place_failure(w);
    }
    return name;
}

static bool put_key(writer *w, PyObject *name, bool is_first)
{
    size_t len;
    const char *text = utf8_of(w, name, &len);
    if (!text)
        return false;
    if (text[0] == '$' && strncmp(text, TAG_PREFIX, strlen(TAG_PREFIX)) == 0)
        return refuse(w, "a key may not start with \"" TAG_PREFIX "\"");
    return (is_first || put_char(w, ',')) && put_quoted(w, text, len) && put_char(w, ':');
}

static bool put_object(writer *w, PyObject *dict, PyObject *original)
{
    step *here = descend(w, original, '{');
    if (!here)
        return false;
    Py_ssize_t size = PyDict_Size(dict), position = 0;
    PyObject *key, *item, *taken = NULL;
    bool fine = true;
    for (; fine && PyDict_Next(dict, &position, &key, &item); here->index++) {
        Py_INCREF(item); /* a reducer runs Python code, which may change the dict */
        PyObject *name = PyUnicode_CheckExact(key) ? Py_NewRef(key) : name_odd_key(w, dict, key, &taken);
        here->key = name;
        fine = name && put_key(w, name, here->index == 0) && put_value(w, item, item, 0);
        here->key = NULL;
        Py_XDECREF(name);
        Py_DECREF(item);
    }
    Py_XDECREF(taken);
    if (fine && (here->index != size || PyDict_Size(dict) != size))
        return refuse_at(w, w->depth - 1, PyUnicode_FromString("it was changed while it was being read"));
    return fine && ascend(w, '}');
}

static bool put_reduced(writer *w, PyObject *value, PyObject *original, int reductions)
{
    if (reductions == MOST_REDUCTIONS)
        return refuse(w, "it has no plain form");
    if (!load_helpers())
        return false;
    PyObject *simpler = PyObject_CallFunctionObjArgs(reducer, value, NULL);
    if (!simpler)
        return place_failure(w);
    bool done;
    if (Py_IS_TYPE(simpler, (PyTypeObject *)raw_type)) {
        size_t len;
        const char *text = utf8_of(w, simpler, &len);
        done = text && put(w, text, len);
    } else if (PyIter_Check(simpler)) {
        done = put_array(w, simpler, original);
    } else {
        done = put_value(w, simpler, original, reductions + 1);
    }
    Py_DECREF(simpler);
    return done;
}

/* `value` is `original` after that many reductions. */
static bool put_value(writer *w, PyObject *value, PyObject *original, int reductions)
{
    if (PyUnicode_CheckExact(value)) {
        size_t len;
        const char *text = utf8_of(w, value, &len);
        return text && put_quoted(w, text, len);
    }
    if (PyLong_CheckExact(value)) {
        int overflow;
        long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
        if (!overflow)
            return put_integer(w, number);
    } else if (PyFloat_CheckExact(value)) {
        double number = PyFloat_AsDouble(value);
        if (isfinite(number))
            return put_finite(w, number);
    } else if (PyDict_CheckExact(value)) {
        return put_object(w, value, original);
    } else if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
        return put_array(w, value, original);
    } else if (value == Py_False) {
        return put(w, "false", 5);
    } else if (value == Py_True || value == Py_None) {
        return put(w, value == Py_True ? "true" : "null", 4);
    }
    return put_reduced(w, value, original, reductions);
}

PyObject *encode(PyObject *value, const char *root, uint64_t max_bytes, uint64_t max_depth)
{
    writer w; /* left unset: most of it is never touched */
    w.start = w.at = w.first;
    w.end = w.first + (max_bytes < sizeof w.first ? max_bytes : sizeof w.first);
    w.root = root;
    w.max_bytes = max_bytes;
    w.max_depth = max_depth < DEEPEST ? max_depth : DEEPEST;
    w.depth = 0;
    PyObject *text = put_value(&w, value, value, 0) ? PyBytes_FromStringAndSize(w.start, w.at - w.start) : NULL;
    if (w.start != w.first)
        PyMem_Free(w.start);
    return text;
}
