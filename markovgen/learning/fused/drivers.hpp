// The loops that Python calls, for any network.
//
// A network is made from a Builder and its input. It has `y`, with a row of outputs for each group, and forward() and
// backward(). A loop takes how far it had come and returns how far it got, or OUT_OF_MEMORY. It returns after a
// tenth of a second, so that Python can show progress and heed Ctrl-C. Where it pauses changes no number.

#pragma once

#include <time.h>

#include <new>

#include "adam.hpp"
#include "builder.hpp"
#include "losses.hpp"

#define EXPORTED extern "C" __attribute__((visibility("default")))

constexpr Index OUT_OF_MEMORY = -1;

class Turn {
public:
    bool is_over() const { return now() > end; }

private:
    double end = now() + 0.1;
    static double now() {
        timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        return time.tv_sec + 1e-9 * time.tv_nsec;
    }
};

// Copy one example, (rows, columns) and contiguous, into a lane.
inline void put_in_lane(const Real* example, Rows to, int lane) {
    for (Index row = 0; row < to.rows; row++)
        for (Index column = 0; column < to.columns; column++) to[row][column][lane] = *example++;
}

// A network, with the memory for one slice of examples.
template <class Network>
struct Slice {
    Builder builder;
    const Index size;
    Rows x;
    Network network;

    explicit Slice(const Problem& problem)
        : builder(problem),
          size(builder.groups * LANES),
          x(builder.activations(builder.groups * problem.tokens, problem.dim)),
          network(builder, x) {}

    void set_input(Index place, const Real* inputs, Index example) const {
        Index tokens = builder.tokens;
        put_in_lane(inputs + example * tokens * x.columns, x.some_rows(place / LANES * tokens, tokens), place % LANES);
    }
};

// From inputs (count, tokens, dim) to outputs (count, outputs). It counts in examples.
template <class Network>
Index evaluate_windows(const Problem& problem, const Real* inputs, Real* outputs, Index count, Index done) try {
    Slice<Network> slice(problem);
    Turn turn;
    do {
        Index filled = count - done < slice.size ? count - done : slice.size;
        for (Index place = 0; place < filled; place++) slice.set_input(place, inputs, done + place);
        slice.network.forward();
        for (Index place = 0; place < filled; place++, done++)
            for (Index o = 0; o < problem.outputs; o++)
                outputs[done * problem.outputs + o] = slice.network.y[place / LANES][o][place % LANES];
    } while (done < count && !turn.is_over());
    return done;
} catch (const std::bad_alloc&) {
    return OUT_OF_MEMORY;
}

// `Batches` in library.py has the same fields.
struct Batches {
    const Real* inputs;   // (examples, tokens, dim)
    const Real* labels;   // (examples, outputs)
    const Index* chosen;  // (steps, batch)
    const Real* factors;  // (steps, batch), or null: what each loss is multiplied by, in place of 1/batch
    const Rates* rates;   // (steps,)
    Index steps;
    Index loss;
};

// Batches are drawn at random, so the next slice's inputs are fetched while this one is worked.
template <class Network>
INLINE void prefetch(const Slice<Network>& slice, const Batches& batches, Index first) {
    const Problem& problem = slice.builder.problem;
    const Index length = problem.tokens * problem.dim;
    for (Index place = first; place < first + slice.size && place < batches.steps * problem.batch; place++)
        for (Index entry = 0; entry < length; entry += 64 / sizeof(Real))
            __builtin_prefetch(batches.inputs + batches.chosen[place] * length + entry, 0, 2);
}

// Add the gradient of `filled` losses, from place `first` of `chosen` on. Spare lanes repeat the last, and count for 0.
template <class Network>
NOINLINE void add_gradient(const Slice<Network>& slice, Rows labels, const Batches& batches, Index first, Index filled) {
    const Rows y = slice.network.y;
    for (Index place = 0; place < slice.size; place++) {
        Index example = batches.chosen[first + (place < filled ? place : filled - 1)];
        slice.set_input(place, batches.inputs, example);
        put_in_lane(batches.labels + example * y.columns, labels.some_rows(place / LANES, 1), place % LANES);
    }
    prefetch(slice, batches, first + filled);
    slice.network.forward();
    const Real even_share = Real(1) / slice.builder.problem.batch;
    for (Index group = 0; group < y.rows; group++) {
        Lanes factors = {};
        for (Index place = group * LANES, lane = 0; lane < LANES && place < filled; place++, lane++)
            factors[lane] = batches.factors ? batches.factors[first + place] : even_share;
        pull_loss(Loss(batches.loss), y[group], labels[group], y.columns);
        for (Index o = 0; o < y.columns; o++) y[group][o] *= factors;
    }
    slice.network.backward();
}

// Call update(rates) whenever a batch's gradient is complete. It counts in places of `chosen`.
template <class Network, class Update>
Index take_steps(const Problem& problem, const Batches& batches, Index done, Update update) try {
    FlushedSubnormals flushed;
    Slice<Network> slice(problem);
    Rows labels = slice.builder.activations(slice.builder.groups, problem.outputs);
    Turn turn;
    do {
        Index step = done / problem.batch;
        Index left = problem.batch - done % problem.batch;
        Index filled = left < slice.size ? left : slice.size;
        add_gradient(slice, labels, batches, done, filled);
        done += filled;
        if (filled == left) update(batches.rates[step]);
    } while (done < batches.steps * problem.batch && !turn.is_over());
    return done;
} catch (const std::bad_alloc&) {
    return OUT_OF_MEMORY;
}

// `state` is (4, length): Adam's position, the gradient, and the two running means.
inline Adam adam_in(Real* state, Index length) {
    Lanes* first = (Lanes*)state;
    Index registers = length / LANES;
    return {first, first + registers, first + 2 * registers, first + 3 * registers, registers};
}

template <class Network>
Index train_with_adam(const Problem& problem, const Batches& batches, Real* state, Index length, Index done) {
    Adam adam = adam_in(state, length);
    return take_steps<Network>(problem, batches, done, [&](const Rates& now) { adam.step(now); });
}
