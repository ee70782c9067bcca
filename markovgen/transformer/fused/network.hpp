// The layers of ../layers.py for one replica and a slice of its batch, small enough to stay in the cache.
//
// A layer computes its output, hands it to `rest`, which returns that output's gradient, and returns its input's
// gradient. It may overwrite the gradient that it is given.

struct Block {
    long d_in, heads, d_key, d_value, d_hidden, d_out;
    float w1, w2;
    Matrix query, key, value, mix, gamma1, beta1, hidden, hidden_bias, skip, output, gamma2, beta2;
};

// Scratch rows, handed out and taken back in the order of a stack. A column is token · width + its place in the slice.
struct Slice {
    long tokens, width;
    std::vector<std::vector<Lanes>> buffers;
    size_t used = 0;

    Rows take(long count) {
        long columns = tokens * width;
        if (used == buffers.size()) buffers.emplace_back();
        std::vector<Lanes>& buffer = buffers[used++];
        if (buffer.size() < size_t(count * columns)) buffer.resize(count * columns);
        return {buffer.data(), count, columns, columns};
    }
};

static inline Lanes dot(Rows a, long i, Rows b, long j) {
    Lanes sum = all(0);
    for (long f = 0; f < a.count; f++) sum += a[f][i] * b[f][j];
    return sum;
}

// In `shares`, row j and column (i, place) weighs token j for token i. y_i = Σ_j share_ij x_j, or with share_ji.
template <bool transposed>
static void blend(const Slice& s, Rows y, Rows shares, Rows x) {
    for (long i = 0; i < s.tokens; i++)
        for (long place = 0; place < s.width; place += 2)
            for (long f = 0; f < y.count; f++) {
                Lanes left = all(0), right = all(0);
                for (long j = 0; j < s.tokens; j++) {
                    const Lanes* share = (transposed ? shares[i] + j * s.width : shares[j] + i * s.width) + place;
                    left += share[0] * x[f][j * s.width + place];
                    right += share[1] * x[f][j * s.width + place + 1];
                }
                y[f][i * s.width + place] = left, y[f][i * s.width + place + 1] = right;
            }
}

// Row j and column (i, place) gets a_i · b_j.
static void compare(const Slice& s, Rows scores, Rows a, Rows b) {
    for (long i = 0; i < s.tokens; i++)
        for (long j = 0; j < s.tokens; j++)
            for (long place = 0; place < s.width; place++)
                scores[j][i * s.width + place] = dot(a, i * s.width + place, b, j * s.width + place);
}

static void softmax(Rows scores, float scale) {
    for (long c = 0; c < scores.columns; c++) {
        Lanes top = scores[0][c], sum = all(0);
        for (long j = 1; j < scores.count; j++) top = at_least(scores[j][c], top);
        for (long j = 0; j < scores.count; j++) sum += scores[j][c] = decay((scores[j][c] - top) * scale);
        sum = 1 / sum;
        for (long j = 0; j < scores.count; j++) scores[j][c] *= sum;
    }
}

static void pull_softmax(Rows g, Rows shares, float scale) {
    for (long c = 0; c < g.columns; c++) {
        Lanes mean = dot(g, c, shares, c);
        for (long j = 0; j < g.count; j++) g[j][c] = (g[j][c] - mean) * shares[j][c] * scale;
    }
}

template <class Rest>
static Rows attention(Slice& s, Rows u, const Block& b, Rest rest) {
    bool alone = s.tokens == 1;  // then the softmax is 1, and queries and keys play no part
    float scale = 1 / __builtin_sqrtf(b.d_key);
    Rows queries = s.take(b.heads * b.d_key), keys = s.take(queries.count), values = s.take(b.heads * b.d_value);
    Rows shares = s.take(b.heads * s.tokens), attended = alone ? values : s.take(values.count), y = s.take(u.count);
    auto head = [&](Rows each, long h) { return each.rows(h * (each.count / b.heads), each.count / b.heads); };
    auto mix = [&](long h) { return b.mix.from(h * b.d_in * b.d_value); };

    multiply<SET>(values, b.value, u);
    if (!alone) multiply<SET>(queries, b.query, u), multiply<SET>(keys, b.key, u);
    std::copy(u[0], u[u.count], y.at);
    for (long h = 0; h < b.heads; h++) {
        if (!alone) {
            compare(s, head(shares, h), head(queries, h), head(keys, h));
            softmax(head(shares, h), scale);
            blend<false>(s, head(attended, h), head(shares, h), head(values, h));
        }
        multiply<ADD>(y, mix(h), head(attended, h));
    }

    Rows g = rest(y), g_attended = attended;
    for (long h = 0; h < b.heads; h++) pull<SET>(head(g_attended, h), mix(h), g, head(attended, h));
    if (alone) return pull<ADD>(g, b.value, g_attended, u), g;
    Rows g_scores = s.take(s.tokens), g_keys = s.take(b.d_key), g_values = s.take(b.d_value);
    for (long h = 0; h < b.heads; h++) {
        compare(s, g_scores, head(g_attended, h), head(values, h));
        pull_softmax(g_scores, head(shares, h), scale);
        blend<true>(s, g_values, head(shares, h), head(g_attended, h));
        pull<ADD>(g, b.value.from(h * b.d_value * b.d_in), g_values, u);
        blend<true>(s, g_keys, g_scores, head(queries, h));
        pull<ADD>(g, b.key.from(h * b.d_key * b.d_in), g_keys, u);
        Rows g_queries = g_keys;
        blend<false>(s, g_queries, g_scores, head(keys, h));
        pull<ADD>(g, b.query.from(h * b.d_key * b.d_in), g_queries, u);
    }
    return g;
}

// It normalises u in place.
template <class Rest>
static Rows layer_norm(Slice& s, Rows u, Matrix gamma, Matrix beta, float w, Rest rest) {
    float share = w / u.count, scale = gamma.at[0];
    Rows y = s.take(u.count);
    Lanes* roots = s.take(1).at;
    for (long c = 0; c < u.columns; c++) {
        Lanes sum = all(0), squares = all(0);
        for (long f = 0; f < u.count; f++) sum += u[f][c];
        for (long f = 0; f < u.count; f++) u[f][c] -= share * sum, squares += u[f][c] * u[f][c];
        roots[c] = 1 / root(1 + share * squares);
    }
    for (long f = 0; f < u.count; f++)
        for (long c = 0; c < u.columns; c++) u[f][c] *= roots[c], y[f][c] = u[f][c] * scale + beta.at[f];

    Rows g = rest(y);
    pull_bias(beta, g);
    Lanes g_gamma = all(0);
    for (long c = 0; c < u.columns; c++) {
        Lanes along = dot(g, c, u, c), sum = all(0), factor = roots[c] * scale;
        g_gamma += along;
        for (long f = 0; f < u.count; f++) sum += g[f][c] -= share * along * u[f][c];
        for (long f = 0; f < u.count; f++) g[f][c] = (g[f][c] - share * sum) * factor;
    }
    gamma.gradient[0] += total(g_gamma);
    return g;
}

typedef void Activation(Rows values, Rows slopes);

template <Activated function(Lanes)>
static void activate(Rows values, Rows slopes) {
    for (long i = 0; i < values.count * values.columns; i++) {
        Activated found = function(values.at[i]);
        values.at[i] = found.value, slopes.at[i] = found.slope;
    }
}

template <class Rest>
static Rows perceptron(Slice& s, Rows u, const Block& b, Activation* activation, Rest rest) {
    Rows wide = s.take(b.d_hidden), slopes = s.take(b.d_hidden), y = s.take(b.d_out);
    set_bias(wide, b.hidden_bias);
    multiply<ADD>(wide, b.hidden, u);
    activation(wide, slopes);
    multiply<SET>(y, b.skip, u);
    multiply<ADD>(y, b.output, wide);

    Rows g = rest(y), g_wide = wide, g_u = s.take(u.count);
    pull<SET>(g_wide, b.output, g, wide);
    for (long i = 0; i < wide.count * wide.columns; i++) g_wide.at[i] *= slopes.at[i];
    pull_bias(b.hidden_bias, g_wide);
    pull<SET>(g_u, b.skip, g, u);
    pull<ADD>(g_u, b.hidden, g_wide, u);
    return g_u;
}

template <class Rest>
static Rows readout(Slice& s, Rows u, Matrix matrix, Matrix bias, long outputs, Rest rest) {
    Rows y = s.take(outputs).part(0, s.width);
    auto token = [&](long t) { return u.part(t * s.width, s.width); };
    set_bias(y, bias);
    for (long t = 0; t < s.tokens; t++) multiply<ADD>(y, matrix.from(t * u.count), token(t));

    Rows g = rest(y);
    pull_bias(bias, g);
    for (long t = 0; t < s.tokens; t++) pull<SET>(token(t), matrix.from(t * u.count), g, token(t));
    return u;
}
