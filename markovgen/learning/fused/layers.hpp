// Linear maps, layer norms and perceptrons.
//
// A layer reads x and writes y. On the way back it finds y's gradient in y, adds to the gradients of its weights, and
// overwrites x with x's gradient. So gradients take no memory of their own, and lie where the cache is warm.

#pragma once

#include "builder.hpp"
#include "functions.hpp"

// y = start + x·wᵀ
INLINE void apply(const Weight& w, const Rows& x, const Rows& y, const Rows& start = {}) {
    multiply(y, x, w.values.transposed(), start);
}

// Add to the gradient of w in y = x·wᵀ.
INLINE void pull_weight(const Weight& w, const Rows& x, const Rows& g_y) {
    add_total_product(w.gradient, g_y.transposed(), x);
}

// The whole way back through y = x·wᵀ.
INLINE void pull(const Weight& w, const Rows& x, const Rows& g_y) {
    pull_weight(w, x, g_y);
    multiply(x, g_y, w.values);
}

// Add to the gradient of a vector that was added to each row.
inline void pull_bias(const Weight& bias, const Rows& g_y) {
    Lanes one = all(1);
    add_total_product(bias.gradient, Rows{&one, 1, g_y.rows, 0, 0}, g_y);
}

// A vector that is added to each row of a product.
struct Bias {
    Weight weight;
    Lanes* spread;

    Bias(Builder& builder, Index size) : weight(builder.weight(1, size)), spread(builder.activations(1, size).at) {}

    Rows as_start() const {
        for (Index i = 0; i < weight.values.columns; i++) spread[i] = all(weight.values.at[i]);
        return {spread, 1, weight.values.columns, 0};
    }
};

// y = scale·(x − m)/√(floor + q) + shift, with m = (w/F)·Σ x_i and q = (w/F)·Σ (x_i − m)² over a row's F features.
struct Norm {
    Rows x;
    Rows y;
    Rows means;
    Rows inverse_roots;
    Rows along;  // Σ_rows g·normed, for each feature
    Weight scale;
    Weight shift;
    Index scale_step;  // 0 if one scale serves all features
    Real share;
    Real floor;

    Norm(Builder& builder, Rows x, Index scales, Real w, Real floor)
        : x(x),
          y(builder.activations(x.rows, x.columns)),
          means(builder.activations(x.rows, 1)),
          inverse_roots(builder.activations(x.rows, 1)),
          along(builder.activations(1, x.columns)),
          scale(builder.weight(1, scales)),
          shift(builder.weight(1, x.columns)),
          scale_step(scales > 1),
          share(w / x.columns),
          floor(floor) {}

    NOINLINE void forward() const {
        const Norm self = *this;
        const Index features = x.columns;
        const Index summed = share == 0 ? 0 : features;  // or a square that overflowed would give 0·∞
        for (Index row = 0; row < self.x.rows; row++) {
            const Lanes* in = self.x[row];
            Lanes mean = self.share * sum_of(summed, [&](Index f) { return in[f]; });
            Lanes squares = sum_of(summed, [&](Index f) { return (in[f] - mean) * (in[f] - mean); });
            self.means.at[row] = mean;
            self.inverse_roots.at[row] = 1 / root(self.floor + self.share * squares);
        }
        for (Index row = 0; row < self.x.rows; row++) {
            const Lanes* in = self.x[row];
            Lanes* out = self.y[row];
            Lanes mean = self.means.at[row];
            Lanes inverse_root = self.inverse_roots.at[row];
            for (Index f = 0; f < features; f++)
                out[f] = (in[f] - mean) * inverse_root * self.scale.values.at[f * self.scale_step] +
                         self.shift.values.at[f];
        }
    }

    NOINLINE void backward() const {
        const Norm self = *this;
        const Index features = x.columns;
        pull_bias(shift, y);
        for (Index f = 0; f < features; f++) along.at[f] = Lanes{};
        for (Index row = 0; row < self.x.rows; row++) {
            Lanes* in = self.x[row];
            const Lanes* g = self.y[row];
            const Real* scales = self.scale.values.at;
            Lanes mean = self.means.at[row];
            Lanes inverse_root = self.inverse_roots.at[row];
            Lanes sum_normed = {};
            Lanes sum_g = {};
            Lanes sum_both = {};
            for (Index f = 0; f < features; f++) {
                Lanes normed = (in[f] - mean) * inverse_root;
                Lanes g_normed = g[f] * scales[f * self.scale_step];
                self.along.at[f] += g[f] * normed;
                sum_normed += normed;
                sum_g += g_normed;
                sum_both += g_normed * normed;
            }
            Lanes stretch = self.share * sum_both;
            Lanes offset = self.share * (sum_g - stretch * sum_normed);
            stretch *= inverse_root;
            for (Index f = 0; f < features; f++)
                in[f] = (g[f] * scales[f * self.scale_step] - offset - stretch * (in[f] - mean)) * inverse_root;
        }
        for (Index f = 0; f < features; f++) scale.gradient.at[f * scale_step] += total(along.at[f]);
    }
};

// In place, keeping the slopes for the way back.
template <Activated function(Lanes)>
void activate(Rows values, Rows slopes) {
    for (Index row = 0; row < values.rows; row++)
        for (Index f = 0; f < values.columns; f++) {
            Activated activated = function(values[row][f]);
            values[row][f] = activated.value;
            if (TRAINS) slopes[row][f] = activated.slope;
        }
}

using Activation = void (*)(Rows values, Rows slopes);

// The hidden layer of a perceptron: y = σ(x·wᵀ + bias).
struct HiddenLayer {
    Rows x;
    Rows y;
    Rows slopes;
    Weight w;
    Bias bias;
    Activation activation;

    HiddenLayer(Builder& builder, Rows x, Index size, Activation activation)
        : x(x),
          y(builder.activations(x.rows, size)),
          slopes(TRAINS ? builder.activations(x.rows, size) : Rows{}),
          w(builder.weight(size, x.columns)),
          bias(builder, size),
          activation(activation) {}

    void forward() const {
        apply(w, x, y, bias.as_start());
        activation(y, slopes);
    }

    // The way back through z = y·outputᵀ and through σ, in one product. It leaves x as it is, for a skip to use.
    void pull_to_weights(const Weight& output, const Rows& g_z) const {
        pull_weight(output, y, g_z);
        multiply(y, g_z, output.values, {}, slopes);
        pull_bias(bias.weight, y);
        pull_weight(w, x, y);
    }

    // After that: x's gradient, on top of `start`.
    void pull_to_input(const Rows& start = {}) const { multiply(x, y, w.values, start); }
};
