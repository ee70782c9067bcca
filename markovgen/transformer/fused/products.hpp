// Small matrix products, tiled so that eight sums stay in registers.

// Features by columns, where a column holds eight examples of one token. The number of columns is even.
struct Rows {
    Lanes* at;
    long count, columns, stride;
    Lanes* operator[](long row) const { return at + row * stride; }
    Rows rows(long first, long many) const { return {(*this)[first], many, columns, stride}; }
    Rows part(long first, long many) const { return {at + first, count, many, stride}; }
};

// Weights, and their gradients at the same offsets.
struct Matrix {
    const float* at;
    float* gradient;
    long down, across;
    float operator()(long row, long column) const { return at[row * down + column * across]; }
    Matrix from(long offset) const { return {at + offset, gradient + offset, down, across}; }
    Matrix transposed() const { return {at, gradient, across, down}; }
};

enum Mode { SET, ADD };

template <Mode mode, int HEIGHT>
static inline void multiply_rows(Rows y, Matrix w, Rows x, long row) {
    for (long c = 0; c < y.columns; c += 2) {
        Lanes left[HEIGHT], right[HEIGHT];
        for (int j = 0; j < HEIGHT; j++) {
            left[j] = mode == ADD ? y[row + j][c] : all(0);
            right[j] = mode == ADD ? y[row + j][c + 1] : all(0);
        }
        for (long k = 0; k < x.count; k++)
            for (int j = 0; j < HEIGHT; j++) {
                left[j] += w(row + j, k) * x[k][c];
                right[j] += w(row + j, k) * x[k][c + 1];
            }
        for (int j = 0; j < HEIGHT; j++) y[row + j][c] = left[j], y[row + j][c + 1] = right[j];
    }
}

// y = w·x, or y += w·x.
template <Mode mode>
static void multiply(Rows y, Matrix w, Rows x) {
    long row = 0;
    for (; row + 4 <= y.count; row += 4) multiply_rows<mode, 4>(y, w, x, row);
    for (; row < y.count; row++) multiply_rows<mode, 1>(y, w, x, row);
}

template <int HEIGHT, int WIDTH>
static inline void accumulate_tile(Matrix w, Rows g, Rows x, long row, long column) {
    Lanes sums[LANES] = {};
    for (long c = 0; c < g.columns; c++)
        for (int j = 0; j < HEIGHT; j++)
            for (int k = 0; k < WIDTH; k++) sums[j * WIDTH + k] += g[row + j][c] * x[column + k][c];
    Lanes found = totals(sums);
    for (int j = 0; j < HEIGHT; j++)
        for (int k = 0; k < WIDTH; k++) w.gradient[(row + j) * w.down + column + k] += found[j * WIDTH + k];
}

template <int HEIGHT>
static inline void accumulate_rows(Matrix w, Rows g, Rows x, long row) {
    long column = 0;
    for (; column + 4 <= x.count; column += 4) accumulate_tile<HEIGHT, 4>(w, g, x, row, column);
    for (; column < x.count; column++) accumulate_tile<HEIGHT, 1>(w, g, x, row, column);
}

// The pullback of y = w·x, from y's gradient g: add g·xᵀ to w's gradient, and set or add x's.
template <Mode mode>
static void pull(Rows g_x, Matrix w, Rows g, Rows x) {
    long row = 0;
    for (; row + 2 <= g.count; row += 2) accumulate_rows<2>(w, g, x, row);
    if (row < g.count) accumulate_rows<1>(w, g, x, row);
    multiply<mode>(g_x, w.transposed(), g);
}

static void set_bias(Rows y, Matrix bias) {
    for (long j = 0; j < y.count; j++)
        for (long c = 0; c < y.columns; c++) y[j][c] = all(bias.at[j]);
}

static void pull_bias(Matrix bias, Rows g) {
    for (long j = 0; j < g.count; j++) {
        Lanes sum = all(0);
        for (long c = 0; c < g.columns; c++) sum += g[j][c];
        bias.gradient[j] += total(sum);
    }
}
