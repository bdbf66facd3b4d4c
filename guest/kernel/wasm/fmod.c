/* JavaScript's % comes here for any number past 2^31. libc's fmod() takes a step for each bit of the quotient. */
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { FRACTION_BITS = 52, BITS_A_STEP = 11, BIAS = 1023 + FRACTION_BITS };

/* Gives the size as an integer below 2^53, to be multiplied by 2 to the power of *exponent. */
static uint64_t split(double number, int *exponent)
{
    uint64_t bits, implicit = UINT64_C(1) << FRACTION_BITS;
    memcpy(&bits, &number, sizeof bits);
    int biased = (int)(bits >> FRACTION_BITS & 0x7FF);
    *exponent = (biased ? biased : 1) - BIAS;
    return (bits & (implicit - 1)) | (biased ? implicit : 0);
}

double fmod(double x, double y)
{
    if (!isfinite(x) || isnan(y) || y == 0)
        return NAN;
    if (fabs(x) < fabs(y))
        return x;
    if (fabs(x) < 0x1p63 && x == trunc(x) && y == trunc(y))
        return copysign((double)((int64_t)x % (int64_t)y), x);
    int exponent, divisor_exponent;
    uint64_t rest = split(x, &exponent), divisor = split(y, &divisor_exponent);
    rest %= divisor;
    for (int left = exponent - divisor_exponent; left > 0; left -= BITS_A_STEP)
        rest = (rest << (left < BITS_A_STEP ? left : BITS_A_STEP)) % divisor;
    return copysign(scalbn((double)rest, divisor_exponent), x);
}
