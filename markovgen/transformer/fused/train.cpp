// Many steps of Adam on one transformer, with no call back into Python. __init__.py is the only caller.

#include <algorithm>
#include <new>
#include <vector>

#include "lanes.hpp"
#include "products.hpp"
#include "network.hpp"

// These follow the declarations in __init__.py, and `Rates` the one in ../adam.py.
static Activation* const ACTIVATIONS[] = {activate<gelu>, activate<softplus>, activate<hyperbolic_tangent>,
                                          activate<swish>, activate<sigmoid>};
enum Loss { SQUARED, PSEUDO_HUBER, CAUCHY };
struct Problem {
    long tokens, outputs, depth, activation, loss, batch, parameters;
};
struct Rates {
    float rest1, beta2, rest2, step, unbias, strength;
};

static inline Lanes loss_slope(long loss, Lanes r) {
    return loss == SQUARED ? r + r : loss == PSEUDO_HUBER ? r / root(1 + r * r) : 2 * r / (1 + r * r);
}

struct Trainer {
    const Problem& p;
    std::vector<Block> blocks;
    Matrix matrix, bias;
    Slice slice;
    Rows labels, counted;

    // The weights lie in the order of Architecture.shapes().
    Trainer(const Problem& p, const long* sizes, const float* norms, const float* weights, float* gradient) : p(p) {
        long offset = 0;
        auto next = [&](long rows, long columns) {
            Matrix found = Matrix{weights, gradient, columns, 1}.from(offset);
            return offset += rows * columns, found;
        };
        for (long i = 0; i < p.depth; i++, sizes += 6, norms += 2) {
            long in = sizes[0], heads = sizes[1], key = sizes[2], value = sizes[3], wide = sizes[4], out = sizes[5];
            blocks.push_back({in, heads, key, value, wide, out, norms[0], norms[1],
                              next(heads * key, in), next(heads * key, in), next(heads * value, in),
                              next(heads * in, value), next(1, 1), next(in, 1), next(wide, in), next(wide, 1),
                              next(out, in), next(out, wide), next(1, 1), next(out, 1)});
        }
        matrix = next(p.outputs, p.tokens * blocks.back().d_out), bias = next(p.outputs, 1);
        slice.tokens = p.tokens;
        slice.width = 2 * std::min(std::max(4 / p.tokens, 1L), (p.batch - 1) / (2 * LANES) + 1);
    }

    Rows loss(Rows y) {
        for (long o = 0; o < y.count; o++)
            for (long c = 0; c < y.columns; c++) y[o][c] = counted[0][c] * loss_slope(p.loss, y[o][c] - labels[o][c]);
        return y;
    }

    Rows from_block(long i, Rows u) {
        if (i == p.depth) return readout(slice, u, matrix, bias, p.outputs, [&](Rows y) { return loss(y); });
        const Block& b = blocks[i];
        auto later = [&](Rows u) { return from_block(i + 1, u); };
        auto second_norm = [&](Rows u) { return layer_norm(slice, u, b.gamma2, b.beta2, b.w2, later); };
        auto middle = [&](Rows u) { return perceptron(slice, u, b, ACTIVATIONS[p.activation], second_norm); };
        auto first_norm = [&](Rows u) { return layer_norm(slice, u, b.gamma1, b.beta1, b.w1, middle); };
        return attention(slice, u, b, first_norm);
    }

    // Add the gradient of one batch's mean loss. Lanes past the batch's end repeat its last example, and count for 0.
    void add_gradient(const float* x, const float* y, const long* chosen) {
        long dim = blocks[0].d_in, size = slice.width * LANES;
        for (long first = 0; first < p.batch; first += size) {
            slice.used = 0;
            Rows u = slice.take(dim);
            labels = slice.take(p.outputs), counted = slice.take(1);
            for (long i = 0; i < size; i++) {
                long example = chosen[std::min(first + i, p.batch - 1)], place = i / LANES, lane = i % LANES;
                counted[0][place][lane] = first + i < p.batch ? 1.f / p.batch : 0;
                for (long o = 0; o < p.outputs; o++) labels[o][place][lane] = y[example * p.outputs + o];
                for (long t = 0; t < p.tokens; t++)
                    for (long f = 0; f < dim; f++)
                        u[f][t * slice.width + place][lane] = x[(example * p.tokens + t) * dim + f];
            }
            from_block(0, u);
        }
    }
};

static void adam(Rates r, long count, float* __restrict weights, float* __restrict gradient, float* __restrict mean,
                 float* __restrict square) {
    for (long i = 0; i < count; i++) {
        float g = gradient[i] + r.strength * weights[i];
        mean[i] += r.rest1 * (g - mean[i]);
        square[i] = r.beta2 * square[i] + r.rest2 * g * g;
        weights[i] -= r.step * mean[i] / (__builtin_sqrtf(square[i]) * r.unbias + 1e-8f);
        gradient[i] = 0;
    }
}

// `state` is (4, parameters): the weights, a zero gradient, and Adam's two means. `chosen` is (steps, batch).
// It returns 1 if memory ran out.
extern "C" int train(const Problem* p, const long* sizes, const float* norms, float* state, const float* x,
                     const float* y, const long* chosen, const Rates* rates, long steps) {
    try {
        long n = p->parameters;
        Trainer trainer(*p, sizes, norms, state, state + n);
        for (long step = 0; step < steps; step++) {
            trainer.add_gradient(x, y, chosen + step * p->batch);
            adam(rates[step], n, state, state + n, state + 2 * n, state + 3 * n);
        }
    } catch (const std::bad_alloc&) {
        return 1;
    }
    return 0;
}
