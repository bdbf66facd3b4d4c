#include "js/type_arguments.h"

#include <ctype.h>

enum { LONGEST_TYPE = 300 };

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static bool starts_like_a_type(const char *at)
{
    static const char *const words[] = { "string",  "number", "boolean", "bigint",    "symbol", "object", "any",
                                         "unknown", "never",  "null",    "undefined", "typeof", "true",   "false" };
    at += strspn(at, " \t\r\n");
    for (size_t i = 0; i < COUNT(words); i++)
        if (strncmp(at, words[i], strlen(words[i])) == 0 && !is_name_character(at[strlen(words[i])]))
            return true;
    return !islower((unsigned char)*at);
}

/* `close` is a ">" before a call's arguments. JavaScript has no use for a<b>(c), but it has for f(a<b, c>(d)), so the
 * names in a list must look like those of types. */
static bool closes_type_arguments(const char *start, const char *close)
{
    bool is_list = false;
    int angles = 1, braces = 0;
    for (const char *at = close - 1; at > start && close - at < LONGEST_TYPE; at--) {
        if (!is_name_character(*at) && (!*at || !strchr(" \t\r\n.,|&[]<>{}:'\"-", *at)))
            return false;
        braces += (*at == '}') - (*at == '{');
        angles += (*at == '>') - (*at == '<');
        if (angles == 0)
            return is_name_character(at[-1]) && (!is_list || starts_like_a_type(at + 1));
        if (braces == 0 && strchr(",|&", *at)) {
            if (at[-1] == *at || !starts_like_a_type(at + 1))
                return false;
            is_list = true;
        }
    }
    return false;
}

bool may_have_type_arguments(bytes source)
{
    const char *end = source.ptr + source.len;
    for (const char *at = source.ptr; (at = memchr(at, '>', (size_t)(end - at))) && at + 1 < end; at++)
        if (at[1] == '(' && at > source.ptr && closes_type_arguments(source.ptr, at))
            return true;
    return false;
}
