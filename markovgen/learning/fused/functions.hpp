// The exponential and the activations, each good to a few roundings of 1 in its precision.

#pragma once

#include "lanes.hpp"

constexpr Real LOG2_E = 1.4426950408889634;

// Σ coefficients[FIRST + i]·x^i for i < COUNT, by Estrin's scheme: its halves do not wait for each other.
template <int COUNT, int FIRST = 0>
INLINE Lanes polynomial(const double* coefficients, Lanes x) {
    if constexpr (COUNT == 1) {
        return all(Real(coefficients[FIRST]));
    } else {
        constexpr int HALF = 1 << (31 - __builtin_clz(COUNT - 1));  // the largest power of two below COUNT
        Lanes power = x;
        UNROLLED for (int exponent = 1; exponent < HALF; exponent *= 2) power *= power;
        return polynomial<HALF, FIRST>(coefficients, x) +
               power * polynomial<COUNT - HALF, FIRST + HALF>(coefficients, x);
    }
}

// 2^r for |r| ≤ 1/2, fitted by least squares at Chebyshev's points. The relative errors are 1.1e-7 and 4e-17.
constexpr double POWER_SINGLE[] = {
    1, 0.693146855941691, 0.24022238002741136, 0.05550892952451221, 0.00967169793839855, 0.0013218672481610226};
constexpr double POWER_DOUBLE[] = {
    1, 0.6931471805599453, 0.24022650695910133, 0.05550410866481954, 0.009618129107593736, 0.0013333558146874727,
    0.00015403530457518835, 1.5252733412140717e-05, 1.3215435106247474e-06, 1.0178229258049394e-07,
    7.073810155099862e-09, 4.4307278984014654e-10};

// 2^x for x ≤ 0, as 2^k·2^r with k whole. It stops falling just above the subnormal numbers.
INLINE Lanes power_of_two(Lanes x) {
    constexpr int FRACTION_BITS = TRAINS ? 23 : 52;
    constexpr int BIAS = TRAINS ? 127 : 1023;
    // Adding this rounds to a whole number, and leaves that number's biased exponent in the low bits.
    constexpr Real SHIFT = Real(Whole(3) << (FRACTION_BITS - 1)) + BIAS;
    x = at_least(x, all(Real(2 - BIAS)));
    Lanes shifted = x + SHIFT;
    Lanes r = x - (shifted - SHIFT);
    Lanes fraction = TRAINS ? polynomial<6>(POWER_SINGLE, r) : polynomial<12>(POWER_DOUBLE, r);
    return fraction * (Lanes)((Bits)shifted << FRACTION_BITS);
}

// exp(x) for x ≤ 0.
INLINE Lanes decay(Lanes x) { return power_of_two(x * LOG2_E); }

struct Activated {
    Lanes value;
    Lanes slope;
};

// The normal law's tail beyond x ≥ 0 is exp(−x²/2)·t·P(t), with t = 1/(1 + p·x). The first P is 26.2.17 of
// Abramowitz and Stegun over √(2π), good to 7.5e-8. The second is fitted by least squares, and is good to 7e-17.
constexpr Real TAIL_P = TRAINS ? 0.2316419 : 0.2;
constexpr double TAIL_SINGLE[] = {0.127414796, -0.142248368, 0.710706871, -0.726576013, 0.530702714};
constexpr double TAIL_DOUBLE[] = {
    0.07977889450303799, 0.07988995585511167, 0.07652375398570373, 0.06542235714861716, 0.10142620016102617,
    -0.13099188294610653, 0.5738171461315881, -1.1079527226411316, 1.7715611563169043, -1.9972228990404521,
    1.6605763530520126, -0.9597922984994253, 0.3556218926178638, -0.07574423793413676, 0.007086331289386985};

INLINE Activated gelu(Lanes x) {
    Lanes bell = power_of_two(x * x * (-LOG2_E / 2));
    Lanes t = 1 / (1 + TAIL_P * magnitude(x));
    Lanes series = TRAINS ? polynomial<5>(TAIL_SINGLE, t) : polynomial<15>(TAIL_DOUBLE, t);
    Lanes below = Real(0.5) + times_sign(Real(0.5) - bell * (t * series), x);
    return {x * below, below + bell * (x * Real(0.3989422804014327))};
}

// From tail = exp(−|x|).
INLINE Lanes logistic(Lanes x, Lanes tail) { return (x < 0 ? tail : all(1)) / (1 + tail); }

INLINE Activated softplus(Lanes x) {
    Lanes tail = decay(-magnitude(x));
    Lanes z = tail / (2 + tail);  // log(1 + tail) = 2·artanh(z), and z ≤ 1/3
    Lanes series = {};
    UNROLLED for (int odd = TRAINS ? 15 : 31; odd > 0; odd -= 2) series = series * (z * z) + Real(2) / odd;
    return {at_least(x, all(0)) + z * series, logistic(x, tail)};
}

INLINE Activated sigmoid(Lanes x) {
    Lanes y = logistic(x, decay(-magnitude(x)));
    return {y, y * (1 - y)};
}

INLINE Activated swish(Lanes x) {
    Activated gate = sigmoid(x);
    return {x * gate.value, gate.value + x * gate.slope};
}

INLINE Activated hyperbolic_tangent(Lanes x) {
    Lanes tail = decay(-2 * magnitude(x));
    Lanes y = (1 - tail) / (1 + tail);
    return {times_sign(y, x), 1 - y * y};
}
