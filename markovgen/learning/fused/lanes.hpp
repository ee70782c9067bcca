// Arithmetic on a register's worth of examples at once, in the vector types of GCC and Clang.
//
// Each lane holds one example, and lanes meet only in the gradient of a weight. So every layer is written as if for
// one example, and no size has to be a multiple of anything.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

// A library is built in float32 to train, or in float64 only to evaluate.
constexpr bool TRAINS = TRAINING;
using Real = std::conditional_t<TRAINS, float, double>;
using Whole = std::conditional_t<TRAINS, uint32_t, uint64_t>;
using Index = int64_t;

#if defined(__AVX512F__) || defined(PRETEND_AVX512)  // a test pretends, to run these sizes on any x86 processor
constexpr int REGISTER_BYTES = 64;
#elif defined(__AVX__)
constexpr int REGISTER_BYTES = 32;
#else
constexpr int REGISTER_BYTES = 16;
#endif

#if defined(__AVX512F__) || defined(PRETEND_AVX512) || defined(__aarch64__)
constexpr int REGISTERS = 32;
#else
constexpr int REGISTERS = 16;
#endif

constexpr int LANES = REGISTER_BYTES / sizeof(Real);
typedef Real Lanes __attribute__((vector_size(REGISTER_BYTES)));
typedef Whole Bits __attribute__((vector_size(REGISTER_BYTES)));
constexpr Whole SIGN_BIT = Whole(1) << (8 * sizeof(Real) - 1);

#define INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 16")

INLINE Lanes all(Real x) { return x - Lanes{}; }
INLINE Lanes all(Lanes x) { return x; }
INLINE Lanes magnitude(Lanes x) { return (Lanes)((Bits)x & ~SIGN_BIT); }
INLINE Lanes times_sign(Lanes x, Lanes other) { return (Lanes)((Bits)x ^ ((Bits)other & SIGN_BIT)); }

// Vector extensions have no maximum and no square root, and compilers seldom find the instructions unaided.
#if defined(__AVX__) && TRAINING
#define PACKED(instruction) instruction "ps"
#elif defined(__AVX__)
#define PACKED(instruction) instruction "pd"
#elif defined(__aarch64__) && TRAINING
#define PACKED(operand) operand ".4s"
#elif defined(__aarch64__)
#define PACKED(operand) operand ".2d"
#endif

// It keeps a NaN in x.
INLINE Lanes at_least(Lanes x, Lanes low) {
#if defined(__AVX__)
    asm(PACKED("vmax") " %2, %1, %0" : "=v"(x) : "v"(low), "v"(x));
#elif defined(__aarch64__)
    asm("fmax " PACKED("%0") ", " PACKED("%1") ", " PACKED("%2") : "=w"(x) : "w"(low), "w"(x));
#else
    x = low > x ? low : x;
#endif
    return x;
}

INLINE Lanes at_most(Lanes x, Lanes high) { return -at_least(-x, -high); }

INLINE Lanes root(Lanes x) {
#if defined(__AVX__)
    asm(PACKED("vsqrt") " %1, %0" : "=v"(x) : "v"(x));
#elif defined(__aarch64__)
    asm("fsqrt " PACKED("%0") ", " PACKED("%1") : "=w"(x) : "w"(x));
#else
    UNROLLED for (int lane = 0; lane < LANES; lane++) x[lane] = __builtin_sqrt(x[lane]);
#endif
    return x;
}

// Load x once. Left alone, GCC loads it again for each use, and a product then waits for its loads.
INLINE void hold_in_register(Lanes& x) {
#if defined(__AVX__)
    asm("" : "+v"(x));
#endif
}

// The sum of term(0), …, term(count − 1), in four parts, so that no addition waits for the one before.
template <class Term>
INLINE Lanes sum_of(Index count, Term term) {
    Lanes parts[4] = {};
    Index i = 0;
    for (; i + 4 <= count; i += 4)
        UNROLLED for (int part = 0; part < 4; part++) parts[part] += term(i + part);
    for (; i < count; i++) parts[0] += term(i);
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

// The largest of `count` values, likewise.
INLINE Lanes largest(const Lanes* values, Index count) {
    Lanes parts[4] = {values[0], values[0], values[0], values[0]};
    Index i = 0;
    for (; i + 4 <= count; i += 4)
        UNROLLED for (int part = 0; part < 4; part++) parts[part] = at_least(parts[part], values[i + part]);
    for (; i < count; i++) parts[0] = at_least(parts[0], values[i]);
    return at_least(at_least(parts[0], parts[1]), at_least(parts[2], parts[3]));
}

// Sums over the lanes, which only training needs. A register of floats is some groups of four.
typedef Real Four __attribute__((vector_size(4 * sizeof(Real))));

template <int... LANE>
INLINE Lanes shuffled(Lanes a, Lanes b) {
#if defined(__clang__)
    return __builtin_shufflevector(a, b, LANE...);
#else
    return __builtin_shuffle(a, b, Bits{LANE...});
#endif
}

// In each group, (a0 + a1, a2 + a3, b0 + b1, b2 + b3).
template <int... LANE>
INLINE Lanes add_pairs(Lanes a, Lanes b, std::integer_sequence<int, LANE...>) {
    return shuffled<(LANE / 4 * 4 + LANE % 2 * 2 + LANE / 2 % 2 * LANES)...>(a, b) +
           shuffled<(LANE / 4 * 4 + LANE % 2 * 2 + LANE / 2 % 2 * LANES + 1)...>(a, b);
}

INLINE Four add_groups(Lanes x) {
    Four sum = {x[0], x[1], x[2], x[3]};
    UNROLLED for (int lane = 4; lane < LANES; lane += 4) sum += Four{x[lane], x[lane + 1], x[lane + 2], x[lane + 3]};
    return sum;
}

INLINE Real total(Lanes x) {
    Four sum = add_groups(x);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

// sums[i] += total(x[i]) for four of them, at a third of the cost.
INLINE void add_four_totals(Real* sums, const Lanes* x) {
    constexpr auto lanes = std::make_integer_sequence<int, LANES>();
    Four updated;
    std::memcpy(&updated, sums, sizeof updated);
    updated += add_groups(add_pairs(add_pairs(x[0], x[1], lanes), add_pairs(x[2], x[3], lanes), lanes));
    std::memcpy(sums, &updated, sizeof updated);
}

// While one of these lives, its thread takes subnormal numbers as zero. A processor is many times slower on them,
// and weight decay or a sharp softmax makes many. Certificates need them, so the thread gets its own mode back.
class FlushedSubnormals {
public:
    FlushedSubnormals() : before(mode()) { set_mode(before | FLUSH); }
    ~FlushedSubnormals() { set_mode(before); }

private:
    uint64_t before;
#if defined(__SSE2__)
    static constexpr uint64_t FLUSH = 0x8040;
    static uint64_t mode() { return _mm_getcsr(); }
    static void set_mode(uint64_t bits) { _mm_setcsr(bits); }
#elif defined(__aarch64__)
    static constexpr uint64_t FLUSH = 1 << 24;
    static uint64_t mode() {
        uint64_t bits;
        asm volatile("mrs %0, fpcr" : "=r"(bits));
        return bits;
    }
    static void set_mode(uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }
#else
    static constexpr uint64_t FLUSH = 0;
    static uint64_t mode() { return 0; }
    static void set_mode(uint64_t) {}
#endif
};
