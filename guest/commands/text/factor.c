/* Trial division, then Miller-Rabin and Pollard's rho, on numbers below 2^127. */
#include "commands/text/text.h"

typedef unsigned __int128 wide;

typedef struct {
    wide primes[127];
    size_t count;
} factors;

static wide add_modulo(wide a, wide b, wide modulus)
{
    return a + b >= modulus ? a + b - modulus : a + b;
}

static wide multiply_modulo(wide a, wide b, wide modulus)
{
    if (!(modulus >> 64))
        return a * b % modulus;
    wide product = 0;
    for (; b; b >>= 1, a = add_modulo(a, a, modulus))
        if (b & 1)
            product = add_modulo(product, a, modulus);
    return product;
}

/* The first 13 of these bases decide every number below 3 * 10^24. No number is known that fools them all. */
static bool is_prime(wide n)
{
    static const uint8_t bases[] = { 2,  3,  5,  7,  11, 13, 17, 19, 23, 29, 31, 37, 41,
                                     43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97 };
    for (size_t i = 0; i < (n >> 64 ? COUNT(bases) : 12); i++) {
        wide odd = n - 1, x = 1, square = bases[i];
        int twos = 0;
        for (; !(odd & 1); odd >>= 1)
            twos++;
        for (; odd; odd >>= 1, square = multiply_modulo(square, square, n))
            if (odd & 1)
                x = multiply_modulo(x, square, n);
        if (x == 1)
            continue;
        while (x != n - 1 && --twos)
            x = multiply_modulo(x, x, n);
        if (x != n - 1)
            return false;
    }
    return true;
}

static wide common_divisor(wide a, wide b)
{
    while (b) {
        wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Brent's form. A batch of steps shares one search for a common divisor; one that overshoots is done again singly. */
static wide find_divisor(wide n)
{
    for (unsigned attempt = 0;; attempt++) {
        wide x = 2, anchor = 2, product = 1, found = 1;
        for (uint64_t step = 1; found == 1; step++) {
            x = add_modulo(multiply_modulo(x, x, n), attempt / 2 + 1, n);
            product = multiply_modulo(product, x > anchor ? x - anchor : anchor - x, n);
            if (attempt % 2 || step % 64 == 0)
                found = common_divisor(n, product);
            if (!(step & (step - 1)))
                anchor = x;
            task_poll();
        }
        if (found != n)
            return found;
    }
}

/* `n` has no small factor. The recursion is no deeper than it has factors. */
static void add_large(factors *f, wide n)
{
    if (!is_prime(n)) {
        wide divisor = find_divisor(n);
        add_large(f, divisor);
        add_large(f, n / divisor);
        return;
    }
    size_t at = f->count++;
    for (; at && f->primes[at - 1] > n; at--)
        f->primes[at] = f->primes[at - 1];
    f->primes[at] = n;
}

static void put_wide(writer *out, wide n)
{
    if (n >> 64)
        put_wide(out, n / 10);
    put_number(out, (uint64_t)(n >> 64 ? n % 10 : n), 0);
}

static void factor_word(cmd *c, span word)
{
    enum { TRIED = 2000 };
    size_t start = 0, at;
    while (start < word.len && word.ptr[start] == ' ')
        start++;
    wide n = 0;
    for (at = start += start < word.len && word.ptr[start] == '+'; at < word.len && is_digit(word.ptr[at]); at++)
        if (__builtin_mul_overflow(n, 10, &n) || __builtin_add_overflow(n, word.ptr[at] - '0', &n) || n >> 127)
            cmd_unsupported(c, "‘%.*s’ is too large: numbers must be below 2^127 here", (int)word.len, word.ptr);
    if (at == start || at < word.len) {
        cmd_error(c, "‘%.*s’ is not a valid positive integer", (int)word.len, word.ptr);
        return;
    }
    put_wide(&c->out, n);
    put_char(&c->out, ':');
    factors f;
    f.count = 0;
    for (uint32_t d = 2; d < TRIED && d * d <= n; d += 1 + (d > 2))
        for (; !(n >> 64 ? n % d : (uint64_t)n % d); n /= d)
            f.primes[f.count++] = d;
    if (n >= TRIED * TRIED)
        add_large(&f, n);
    else if (n > 1)
        f.primes[f.count++] = n;
    for (size_t i = 0; i < f.count; i++) {
        put_char(&c->out, ' ');
        put_wide(&c->out, f.primes[i]);
    }
    put_char(&c->out, '\n');
}

static void factor_input(cmd *c, reader *in, const char *path, void *state)
{
    (void)path, (void)state;
    for (span line; read_line(in, '\n', &line);) {
        for (size_t at = 0, start = 0; at <= line.len; at++) {
            if (at < line.len && !is_gap(line.ptr[at]))
                continue;
            if (at > start)
                factor_word(c, (span){ line.ptr + start, at - start });
            start = at + 1;
        }
    }
}

static int factor_run(cmd *c)
{
    for (int i = 0; i < c->argc; i++)
        factor_word(c, span_of(c->argv[i]));
    return c->argc ? c->status : cmd_each_input(c, 0, factor_input, NULL);
}

const command cmd_factor = { "factor", "[NUMBER]...", "Print the prime factors of numbers.", .run = factor_run };
