// Small matrix products, cut into tiles whose sums stay in registers.

#pragma once

#include "lanes.hpp"

// A view of a matrix, which owns nothing.
template <class Entry>
struct Matrix {
    Entry* at = nullptr;
    Index rows = 0;
    Index columns = 0;
    Index down = 0;    // the step to the next row
    Index across = 1;  // and to the next column

    Entry* operator[](Index row) const { return at + row * down; }
    Matrix transposed() const { return {at, columns, rows, across, down}; }
    Matrix some_rows(Index first, Index count) const { return {at + first * down, count, columns, down, across}; }
    Matrix some_columns(Index first, Index count) const { return {at + first * across, rows, count, down, across}; }
    // The rows first, first + period, first + 2·period and so on.
    Matrix every(Index period, Index first) const {
        return {at + first * down, rows / period, columns, period * down, across};
    }
};

// Activations: a row for each token, and a column for each feature.
using Rows = Matrix<Lanes>;

// Two multipliers with a latency of four cycles need eight sums, and more hide the loads. Twelve fill 16 registers.
constexpr int TILE_HEIGHT = REGISTERS == 32 ? 4 : 3;
constexpr int TILE_WIDTH = 4;

// Add to `sums` the tile of a·b whose corner is at (row, column).
template <int HEIGHT, int WIDTH, class Entry>
INLINE void add_tile(Lanes (&sums)[HEIGHT][WIDTH], const Rows& a, const Matrix<Entry>& b, Index row, Index column) {
    const Lanes* left = a[row];
    const Entry* right = b.at + column * b.across;
    Index remaining = a.columns;
    do {
        Lanes factors[HEIGHT];
        UNROLLED for (int i = 0; i < HEIGHT; i++) {
            factors[i] = left[i * a.down];
            hold_in_register(factors[i]);
        }
        UNROLLED for (int j = 0; j < WIDTH; j++) {
            Lanes factor = all(right[j * b.across]);
            UNROLLED for (int i = 0; i < HEIGHT; i++) sums[i][j] += factors[i] * factor;
        }
        left += a.across;
        right += b.down;
    } while (--remaining);
}

// A product whose lanes stay apart.
template <class Entry>
struct Product {
    Rows y;
    Rows a;
    Matrix<Entry> b;
    Rows start;
    Rows factor;

    template <int HEIGHT, int WIDTH>
    INLINE void tile(Index row, Index column) const {
        Lanes sums[HEIGHT][WIDTH] = {};
        if (start.at)
            UNROLLED for (int i = 0; i < HEIGHT; i++)
                UNROLLED for (int j = 0; j < WIDTH; j++) sums[i][j] = start[row + i][(column + j) * start.across];
        add_tile(sums, a, b, row, column);
        if (factor.at)
            UNROLLED for (int i = 0; i < HEIGHT; i++)
                UNROLLED for (int j = 0; j < WIDTH; j++) sums[i][j] *= factor[row + i][column + j];
        UNROLLED for (int i = 0; i < HEIGHT; i++)
            UNROLLED for (int j = 0; j < WIDTH; j++) y[row + i][column + j] = sums[i][j];
    }
};

// A product that is summed over the lanes, and added to y.
struct TotalProduct {
    Matrix<Real> y;
    Rows a;
    Rows b;

    template <int HEIGHT, int WIDTH>
    INLINE void tile(Index row, Index column) const {
        Lanes sums[HEIGHT][WIDTH] = {};
        add_tile(sums, a, b, row, column);
        UNROLLED for (int i = 0; i < HEIGHT; i++) {
            if constexpr (WIDTH == 4) add_four_totals(y[row + i] + column, sums[i]);
            else y[row + i][column] += total(sums[i][0]);
        }
    }
};

// The tiles of `bands` bands of HEIGHT rows.
template <int HEIGHT, class Work>
NOINLINE void tile_bands(const Work& shared, Index first, Index bands) {
    const Work work = shared;  // a copy, which no store can be taken to change
    for (Index row = first; row < first + bands * HEIGHT; row += HEIGHT) {
        Index column = 0;
        for (; column + TILE_WIDTH <= work.y.columns; column += TILE_WIDTH)
            work.template tile<HEIGHT, TILE_WIDTH>(row, column);
        for (; column < work.y.columns; column++) work.template tile<HEIGHT, 1>(row, column);
    }
}

template <class Work>
INLINE void tile_all(const Work& work) {
    Index rows = work.y.rows;
    Index tall = rows / TILE_HEIGHT;
    if (TILE_HEIGHT == 3 && rows % 3 == 1 && tall > 0) tall--;  // two bands of 2 beat one of 3 and one of 1
    Index rest = rows - tall * TILE_HEIGHT;
    if (tall > 0) tile_bands<TILE_HEIGHT>(work, 0, tall);
    if (rest >= 2) tile_bands<2>(work, rows - rest, rest / 2);
    if (rest % 2) tile_bands<1>(work, rows - 1, 1);
}

// y = (start + a·b) ⊙ factor, where b holds weights or activations. `start` and `factor` may be left out, or be y.
template <class Entry>
NOINLINE void multiply(const Rows& y, const Rows& a, const Matrix<Entry>& b, const Rows& start = {},
                       const Rows& factor = {}) {
    tile_all(Product<Entry>{y, a, b, start, factor});
}

// y += a·b, summed over the lanes.
inline NOINLINE void add_total_product(const Matrix<Real>& y, const Rows& a, const Rows& b) {
    tile_all(TotalProduct{y, a, b});
}

inline NOINLINE void add(Rows y, Rows x) {
    for (Index row = 0; row < y.rows; row++)
        for (Index column = 0; column < y.columns; column++) y[row][column] += x[row][column];
}
