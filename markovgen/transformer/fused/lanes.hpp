// Arithmetic on eight examples at once, in the vector types of GCC and Clang.

typedef float Lanes __attribute__((vector_size(32)));
typedef int Bits __attribute__((vector_size(32)));
constexpr int LANES = 8;

static inline Lanes all(float x) { return Lanes{x, x, x, x, x, x, x, x}; }
static inline Lanes choose(Bits where, Lanes a, Lanes b) { return (Lanes)(((Bits)a & where) | ((Bits)b & ~where)); }
static inline Lanes magnitude(Lanes x) { return (Lanes)((Bits)x & 0x7fffffff); }
static inline Lanes at_least(Lanes x, Lanes low) { return choose(x < low, low, x); }  // keeps a NaN in x
static inline float total(Lanes x) { return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7])); }

static inline Lanes root(Lanes x) {
    Lanes y;
    for (int i = 0; i < LANES; i++) y[i] = __builtin_sqrtf(x[i]);
    return y;
}

// The totals of eight vectors, as one.
static inline Lanes totals(const Lanes* x) {
    auto pairs = [](Lanes a, Lanes b) {
        return Lanes{a[0], a[2], b[0], b[2], a[4], a[6], b[4], b[6]} +
               Lanes{a[1], a[3], b[1], b[3], a[5], a[7], b[5], b[7]};
    };
    Lanes a = pairs(pairs(x[0], x[1]), pairs(x[2], x[3])), b = pairs(pairs(x[4], x[5]), pairs(x[6], x[7]));
    return Lanes{a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]} +
           Lanes{a[4], a[5], a[6], a[7], b[4], b[5], b[6], b[7]};
}

// exp(x) for x ≤ 0, as 2^k exp(r) with |r| ≤ log(2)/2. It stops at exp(−40), which keeps denormals out of products.
static inline Lanes decay(Lanes x) {
    x = at_least(x, all(-40));
    const float shift = 12582912;  // 1.5 · 2^23: adding it rounds to a whole number, and leaves that in the low bits
    Lanes shifted = x * 1.44269504f + shift, k = shifted - shift;
    Lanes r = (x - k * 0.693359375f) + k * 2.12194440e-4f, square = r * r;
    Lanes far = (1.f / 24 + r * (1.f / 120)) + square * (1.f / 720 + r * (1.f / 5040));
    Lanes tail = (1.f / 2 + r * (1.f / 6)) + square * far;
    return (1 + (r + square * tail)) * (Lanes)((((Bits)shifted + 127) & 255) << 23);
}

struct Activated {
    Lanes value, slope;
};

static inline Lanes logistic(Lanes x, Lanes tail) { return choose(x < 0, tail, all(1)) / (1 + tail); }

static inline Activated gelu(Lanes x) {
    // Abramowitz and Stegun's 7.1.26, which is within 1.5e-7 of erf.
    Lanes bell = decay(-0.5f * x * x), t = 1 / (1 + 0.3275911f * 0.70710678f * magnitude(x));
    Lanes series = 0.254829592f + t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)));
    Lanes tail = 0.5f * t * bell * series, cdf = choose(x < 0, tail, 1 - tail);
    return {x * cdf, cdf + 0.39894228f * x * bell};
}

static inline Activated softplus(Lanes x) {
    Lanes tail = decay(-magnitude(x)), z = tail / (2 + tail), series = all(0);
    // log(1 + tail) = 2 artanh(z), and z ≤ 1/3.
    for (int odd = 15; odd > 0; odd -= 2) series = series * (z * z) + 2.f / odd;
    return {at_least(x, all(0)) + z * series, logistic(x, tail)};
}

static inline Activated sigmoid(Lanes x) {
    Lanes y = logistic(x, decay(-magnitude(x)));
    return {y, y * (1 - y)};
}

static inline Activated swish(Lanes x) {
    Activated gate = sigmoid(x);
    return {x * gate.value, gate.value + x * gate.slope};
}

static inline Activated hyperbolic_tangent(Lanes x) {
    Lanes tail = decay(-2 * magnitude(x)), y = (1 - tail) / (1 + tail);
    return {choose(x < 0, -y, y), 1 - y * y};
}
