/* V8's words for the engine's common errors. Models know those words, scripts print and match them, and they name what
 * QuickJS's leave out. */
#include "js/binding.h"

#include <stdio.h>

/* A "*" in `theirs` stands for any text, which takes the place of the one in `ours`. A "$" in `ours` is the first
 * argument of the built-in function that threw, and an "@" is its name. */
static const struct {
    const char *theirs, *ours;
    const char *functions; /* the rule holds only within these; NULL for anywhere */
} RULES[] = {
    { "cannot read property 'Symbol.iterator' of *", "* is not iterable", " fromEntries " },
    { "cannot read property 'Symbol.iterator' of *", "* is not iterable (cannot read property Symbol(Symbol.iterator))",
      " from all allSettled race any " },
    { "value is not iterable", "$ is not iterable", " Map Set WeakMap WeakSet fromEntries all allSettled race any " },
    { "cannot read property '*' of undefined", "Cannot read properties of undefined (reading '*')" },
    { "cannot read property '*' of null", "Cannot read properties of null (reading '*')" },
    { "cannot set property '*' of undefined", "Cannot set properties of undefined (setting '*')" },
    { "cannot set property '*' of null", "Cannot set properties of null (setting '*')" },
    { "'length' is read-only", "Cannot assign to read only property 'length' of object '[object Array]'" },
    { "object is not extensible", "Cannot add property, object is not extensible", " push unshift splice " },
    { "'*' is read-only", "Cannot assign to read only property '*' of object '#<Object>'" },
    { "this is not initialized",
      "Must call super constructor in derived class before accessing 'this' or returning from derived constructor" },
    { "* is not initialized", "Cannot access '*' before initialization" },
    { "redeclaration of '*'", "Identifier '*' has already been declared" },
    { "unexpected token in expression: ''", "Unexpected end of input" },
    { "unexpected token in expression: '*'", "Unexpected token '*'" },
    { "private class field '*' does not exist",
      "Cannot read private member * from an object whose class did not declare it" },
    { "parent class must be constructor", "Class extends value is not a constructor or null" },
    { "cannot invoke a running generator", "Generator is already running" },
    { "too many arguments in function call (only * allowed)",
      "A call takes at most * arguments. Use a loop, reduce() or concat() in place of spreading a long array" },
    { "empty array", "Reduce of empty array with no initial value" },
    { "invalid array length", "offset is out of bounds", " set " },
    { "invalid array length", "Invalid array length" },
    { "invalid array index: *", "Invalid index : *" },
    { "invalid string length", "Invalid string length" },
    { "string too long", "Invalid string length" },
    { "invalid repeat count", "Invalid count value: $" },
    { "invalid code point", "Invalid code point $", " fromCodePoint " },
    { "bad normalization form", "The normalization form should be one of NFC, NFD, NFKC, NFKD." },
    { "invalid number of digits", "@() argument must be between 0 and 100", " toExponential " },
    { "invalid number of digits", "@() argument must be between 1 and 100", " toPrecision " },
    { "invalid number of digits", "@() digits argument must be between 0 and 100", " toFixed " },
    { "Date value is NaN", "Invalid time value" },
    { "expecting hex digit", "URI malformed" },
    { "malformed UTF-8", "URI malformed" },
    { "invalid character", "URI malformed", " encodeURI encodeURIComponent " },
    { "expecting surrogate pair", "URI malformed" },
    { "invalid BigInt literal", "Cannot convert $ to a BigInt", " BigInt " },
    { "cannot convert to BigInt", "Cannot convert $ to a BigInt", " BigInt " },
    { "cannot convert to BigInt: not an integer",
      "The number $ cannot be converted to a BigInt because it is not an integer", " BigInt " },
    { "cannot convert NaN or Infinity to BigInt",
      "The number $ cannot be converted to a BigInt because it is not an integer", " BigInt " },
    { "cannot convert BigInt to number", "Cannot convert a BigInt value to a number" },
    { "bigint argument with unary +", "Cannot convert a BigInt value to a number" },
    { "BigInt division by zero", "Division by zero" },
    { "BigInt negative exponent", "Exponent must be positive" },
    { "cannot convert symbol to *", "Cannot convert a Symbol value to a *" },
    { "toPrimitive", "Cannot convert object to primitive value" },
    { "cannot convert to object", "Cannot convert undefined or null to object" },
    { "invalid 'instanceof' right operand", "Right-hand side of 'instanceof' is not callable" },
    { "invalid 'in' operand", "Cannot use 'in' operator to search in a value that is not an object" },
    { "must be called with new", "Constructor @ requires 'new'" },
    { "not a function", "Promise resolver $ is not a function", " Promise " },
    { "not a function", "The comparison function must be either a function or undefined: $", " sort toSorted " },
    { "not a function", "$ is not a function",
      " map filter forEach reduce reduceRight some every find findIndex findLast findLastIndex flatMap " },
    { "not an object", "Iterator value is not an entry object", " Map WeakMap fromEntries " },
    { "invalid value used as WeakMap key", "Invalid value used as weak map key" },
    { "invalid value used as WeakSet key", "Invalid value used in weak set" },
    { "out of bound", "Offset is outside the bounds of the DataView" },
    { "regexp must have the 'g' flag", "String.prototype.@ called with a non-global RegExp argument",
      " matchAll replaceAll " },
    { "regexp not supported", "First argument to String.prototype.@ must not be a regular expression" },
    { "expecting ')'", "Invalid regular expression: /$/: Unterminated group", " RegExp " },
    { "unexpected end", "Invalid regular expression: /$/: Unterminated character class", " RegExp " },
    { "nothing to repeat", "Invalid regular expression: /$/: Nothing to repeat", " RegExp " },
    { "extraneous characters at the end", "Invalid regular expression: /$/: Unmatched ')'", " RegExp " },
    { "invalid class range", "Invalid regular expression: /$/: Range out of order in character class", " RegExp " },
    { "invalid repetition count", "Invalid regular expression: /$/: numbers out of order in {} quantifier",
      " RegExp " },
    { "invalid regular expression flags", "Invalid flags supplied to RegExp constructor", " RegExp " },
};

static bool matches(const char *pattern, bytes message, bytes *wild)
{
    size_t head = strcspn(pattern, "*"), tail = pattern[head] ? strlen(pattern + head + 1) : 0;
    if (message.len < head + tail || (!pattern[head] && message.len != head))
        return false;
    *wild = (bytes){ message.ptr + head, message.len - head - tail };
    return memcmp(message.ptr, pattern, head) == 0 &&
           memcmp(wild->ptr + wild->len, pattern + strlen(pattern) - tail, tail) == 0;
}

/* Runs none of the script's code. */
static void describe(JSContext *ctx, JSValueConst value, char *out, size_t size)
{
    const char *text = JS_IsObject(value) || JS_IsSymbol(value) ? NULL : JS_ToCString(ctx, value);
    snprintf(out, size, "%s", text ? text : JS_IsSymbol(value) ? "Symbol()" : "#<Object>");
    JS_FreeCString(ctx, text);
}

void embedder_reword(JSContext *ctx, char *message, size_t size)
{
    for (size_t i = 0; i < COUNT(RULES); i++) {
        bytes wild;
        if (!matches(RULES[i].theirs, bytes_of(message), &wild))
            continue;
        JSValueConst first = JS_UNDEFINED;
        char name[32], spaced[sizeof name + 2], argument[120], better[256];
        describe(ctx, engine_native_call(ctx, &first), name, sizeof name);
        snprintf(spaced, sizeof spaced, " %s ", name);
        if (RULES[i].functions && !strstr(RULES[i].functions, spaced))
            continue;
        describe(ctx, strchr(RULES[i].ours, '$') ? first : JS_UNDEFINED, argument, sizeof argument);
        size_t len = 0;
        for (const char *at = RULES[i].ours; *at; at++) {
            bytes part = *at == '*'   ? wild
                         : *at == '$' ? bytes_of(argument)
                         : *at == '@' ? bytes_of(name)
                                      : (bytes){ at, 1 };
            part.len = part.len < sizeof better - len ? part.len : sizeof better - len;
            memcpy(better + len, part.ptr, part.len);
            len += part.len;
        }
        snprintf(message, size, "%.*s", (int)len, better);
        return;
    }
}
