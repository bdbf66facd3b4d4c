/* The functions of Math whose last digit would often differ from Node's. These round at the same steps as V8's do. */
#include "js/binding.h"

#include <math.h>

static double exponential(double x)
{
    return x == 1 ? M_E : exp(x);
}

static uint32_t top_of_fraction(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (uint32_t)(bits >> 32) & 0xFFFFF;
}

/* With x = 2^k (1 + f) and s = f / (2 + f), log x is k log 2 plus a series in s. The coefficients are fdlibm's. */
static double logarithm(double x)
{
    static const double LN2_HIGH = 6.93147180369123816490e-01, LN2_LOW = 1.90821492927058770002e-10;
    static const double C[] = { 6.666666666666735130e-01, 3.999999999940941908e-01, 2.857142874366239149e-01,
                                2.222219843214978396e-01, 1.818357216161805012e-01, 1.531383769920937332e-01,
                                1.479819860511658591e-01 };
    if (!isnormal(x) || x < 0)
        return log(x);
    uint32_t top = top_of_fraction(x);
    int k;
    double scaled = frexp(x, &k);
    bool is_below_root_two = top < 0x6A09C;
    k -= is_below_root_two;
    double f = (is_below_root_two ? 2 * scaled : scaled) - 1, s = f / (2 + f), z = s * s, w = z * z;
    double series = z * (C[0] + w * (C[2] + w * (C[4] + w * C[6]))) + w * (C[1] + w * (C[3] + w * C[5]));
    double half_square = 0.5 * f * f;
    if (top >= 0x6147A && top <= 0x6B851)
        return k * LN2_HIGH - ((half_square - (s * (half_square + series) + k * LN2_LOW)) - f);
    return k * LN2_HIGH - ((s * (f - series) - k * LN2_LOW) - f);
}

static double logarithm_10(double x)
{
    static const double LOG2_HIGH = 3.01029995663611771306e-01, LOG2_LOW = 3.69423907715893078616e-13;
    if (!isnormal(x) || x < 0)
        return log10(x);
    int k;
    double scaled = frexp(x, &k);
    if (k > 0) {
        k--;
        scaled *= 2;
    }
    return k * LOG2_LOW + M_LOG10E * logarithm(scaled) + k * LOG2_HIGH;
}

/* The squares are scaled by the largest, and added with Kahan's compensation. */
static double length_of(const double *sides, int count)
{
    double largest = 0, sum = 0, lost = 0;
    bool has_nan = false;
    for (int i = 0; i < count; i++) {
        has_nan |= isnan(sides[i]);
        largest = fmax(largest, fabs(sides[i]));
    }
    if (isinf(largest) || has_nan || largest == 0)
        return has_nan && !isinf(largest) ? NAN : largest;
    for (int i = 0; i < count; i++) {
        double term = (sides[i] / largest) * (sides[i] / largest) - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return sqrt(sum) * largest;
}

static JSValue hypotenuse(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    double few[4], *sides = argc <= (int)COUNT(few) ? few : js_malloc(ctx, (size_t)argc * sizeof *sides);
    int count = 0;
    while (sides && count < argc && JS_ToFloat64(ctx, &sides[count], argv[count]) == 0)
        count++;
    JSValue result = count == argc ? JS_NewNumber(ctx, length_of(sides, count)) : JS_EXCEPTION;
    if (sides != few)
        js_free(ctx, sides);
    return result;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_SPECIAL_DEF("exp", 1, f_f, exponential),
    JS_CFUNC_SPECIAL_DEF("log", 1, f_f, logarithm),
    JS_CFUNC_SPECIAL_DEF("log10", 1, f_f, logarithm_10),
    JS_CFUNC_DEF("hypot", 2, hypotenuse),
};
const binding binding_math = { "math", functions, COUNT(functions) };
