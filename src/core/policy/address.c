#include "core/policy/address.h"

/* Words of ASCII letters, digits and `marks`, joined by single dots. */
static bool is_dotted_words(bytes text, const char *marks)
{
    char previous = '.';
    for (size_t i = 0; i < text.len; previous = text.ptr[i++]) {
        char c = text.ptr[i];
        bool alphanumeric = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        if (c == '.' ? previous == '.' : !alphanumeric && (c == 0 || !strchr(marks, c)))
            return false;
    }
    return previous != '.';
}

bool address_is_domain(bytes text)
{
    return is_dotted_words(text, "-");
}

/* Narrower than the standard, which has ways to send mail elsewhere: `%` and `!` route it, `=?...?=` decodes to any
 * text, `|` and `/` name programs and files, and a leading `-` is an option to sendmail. */
static bool is_mailbox(bytes text)
{
    return is_dotted_words(text, "-_+'=") && text.ptr[0] != '-';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

truth address_is_at(bytes text, bytes domain)
{
    const char *sign = text.len ? memchr(text.ptr, '@', text.len) : NULL;
    if (!sign)
        return TRUTH_UNDECIDED;
    bytes mailbox = { text.ptr, (size_t)(sign - text.ptr) }, host = bytes_from(text, mailbox.len + 1);
    if (!is_mailbox(mailbox) || !address_is_domain(host))
        return TRUTH_UNDECIDED;
    bool same = host.len == domain.len;
    for (size_t i = 0; same && i < host.len; i++)
        same = lower(host.ptr[i]) == lower(domain.ptr[i]);
    return truth_of(same);
}
