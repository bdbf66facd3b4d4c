#include "commands/text/dump.h"

#include "commands/lib/scan.h"

void joined_close(joined_input *input)
{
    if (input->is_open)
        cmd_close(input->c, operand_or_stdin(input->c, input->next - 1), &input->in);
    input->is_open = false;
}

static bool open_next(joined_input *input)
{
    joined_close(input);
    while (!input->is_open && (!input->next || input->next < input->c->argc))
        input->is_open = cmd_open(input->c, operand_or_stdin(input->c, input->next++), &input->in);
    input->opened_any |= input->is_open;
    return input->is_open;
}

uint64_t joined_skip(joined_input *input, uint64_t count)
{
    uint64_t done = 0;
    do
        done += input->is_open ? skip_bytes(&input->in, count - done) : 0;
    while ((done < count || !input->next) && open_next(input));
    return done;
}

size_t joined_read(joined_input *input, void *into, size_t count)
{
    size_t done = 0;
    count = smaller(count, input->left);
    do {
        span bytes;
        input->in.wanted = smaller(SIZE_MAX, input->left - done - (input->in.end - input->in.start));
        if (input->is_open && read_bytes(&input->in, count - done, &bytes)) {
            copy_short((char *)into + done, bytes.ptr, bytes.len);
            done += bytes.len;
        }
    } while (done < count && open_next(input));
    input->left -= done;
    return done;
}

uint64_t load_word(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++)
        word = word << 8 | bytes[big_endian ? i : size - 1 - i];
    return word;
}

void put_in_base(writer *out, uint64_t number, unsigned base, size_t digits, size_t width)
{
    char text[64];
    size_t len = 0;
    for (; number || len < digits; number /= base)
        text[sizeof text - ++len] = "0123456789abcdef"[number % base];
    put_repeated(out, ' ', width > len ? width - len : 0);
    put(out, text + sizeof text - len, len);
}

void name_as_in_c(unsigned char byte, char out[4])
{
    if (is_printable(byte))
        memcpy(out, (char[4]){ (char)byte }, 4);
    else if (!byte || (byte >= '\a' && byte <= '\r'))
        memcpy(out, (char[4]){ '\\', "0......abtnvfr"[byte] }, 4);
    else
        memcpy(out, (char[4]){ (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)), (char)('0' + (byte & 7)) }, 4);
}

void name_control(unsigned char byte, char out[4])
{
    static const char names[][4] = { "nul", "soh", "stx", "etx", "eot", "enq", "ack", "bel", "bs",  "ht",  "lf",
                                     "vt",  "ff",  "cr",  "so",  "si",  "dle", "dc1", "dc2", "dc3", "dc4", "nak",
                                     "syn", "etb", "can", "em",  "sub", "esc", "fs",  "gs",  "rs",  "us" };
    memcpy(out, names[byte], 4);
}
