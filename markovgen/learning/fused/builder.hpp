// What a network takes its sizes, its weights and its memory from.

#pragma once

#include <vector>

#include "products.hpp"

// A matrix (outputs, inputs), or a vector as one row.
struct Weight {
    Matrix<Real> values;
    Matrix<Real> gradient;

    Weight some_rows(Index first, Index count) const {
        return {values.some_rows(first, count), gradient.some_rows(first, count)};
    }
};

// `Problem` in library.py has the same fields.
struct Problem {
    const double* description;  // the numbers that the network reads, in its own order
    Real* weights;
    Real* gradient;
    Index tokens;
    Index dim;
    Index outputs;
    Index batch;
};

// A batch is worked in slices, small enough for their activations to stay in the cache. A slice is some groups of
// LANES examples, and its activations have a row for each token of each group, group by group.
class Builder {
public:
    const Problem problem;
    const Index tokens;
    const Index groups;

    explicit Builder(const Problem& problem)
        : problem(problem), tokens(problem.tokens), groups(groups_in_a_slice(problem)) {}

    double number() { return problem.description[numbers_read++]; }
    Index size() { return Index(number()); }

    Weight weight(Index rows, Index columns) {
        Index first = weights_taken;
        weights_taken += rows * columns;
        return {{problem.weights + first, rows, columns, columns}, {problem.gradient + first, rows, columns, columns}};
    }

    NOINLINE Rows activations(Index rows, Index columns) {
        // Rows that lie an odd number of cache lines apart do not compete for the same places in the cache.
        constexpr Index PER_LINE = 64 / REGISTER_BYTES;
        Index down = columns < 8 ? columns : ((columns + PER_LINE - 1) / PER_LINE | 1) * PER_LINE;
        buffers.emplace_back((rows * down + PER_LINE - 1) / PER_LINE);
        return {buffers.back().data()->lanes, rows, columns, down};
    }

private:
    struct alignas(64) CacheLine {
        Lanes lanes[64 / REGISTER_BYTES];
    };
    std::vector<std::vector<CacheLine>> buffers;
    Index numbers_read = 0;
    Index weights_taken = 0;

    // A weight's gradient is summed over the lanes once in each slice, which is cheap only beside many rows.
    static Index groups_in_a_slice(const Problem& problem) {
        constexpr Index ENOUGH_ROWS = 32;
        Index in_the_batch = (problem.batch + LANES - 1) / LANES;
        Index wanted = problem.tokens < ENOUGH_ROWS ? ENOUGH_ROWS / problem.tokens : 1;
        Index slices = (in_the_batch + wanted - 1) / wanted;
        return (in_the_batch + slices - 1) / slices;
    }
};
