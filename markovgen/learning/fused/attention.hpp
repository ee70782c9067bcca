// Attention with several heads.

#pragma once

#include "layers.hpp"

// One head on one group of examples: gathered = softmax(scale·queries·keysᵀ)·values. Or the gradients of the four.
struct Head {
    Rows queries;
    Rows keys;
    Rows values;
    Rows gathered;
};

// The softmax of each head and group. Its odds are never divided by their sum: the few gathered features are.
class Gatherer {
public:
    Gatherer(Builder& builder, Index heads, Index asking, bool causal, Real scale)
        : asking(asking),
          tokens(builder.tokens),
          causal(causal && asking > 1),
          band(this->causal ? TILE_WIDTH : tokens),
          scale(scale),
          all_odds(builder.activations(TRAINS ? builder.groups * heads * asking : asking, tokens)),
          all_inverse_sums(builder.activations(all_odds.rows, 1)),
          offsets(builder.activations(asking, 1)) {}

    // `number` tells the heads and groups apart.
    NOINLINE void forward(Index number, const Head& head) const {
        Rows odds = all_odds.some_rows(TRAINS ? number * asking : 0, asking);
        Lanes* inverse_sums = all_inverse_sums[TRAINS ? number * asking : 0];
        for (Index first = 0; first < asking; first += band) {
            Band part = band_at(first);
            Rows scores = part.of(odds);
            multiply(scores, part.askers(head.queries), part.answerers(head.keys).transposed());
            exponentiate(scores, first, inverse_sums + first);
            multiply(part.askers(head.gathered), scores, part.answerers(head.values));
        }
        const Rows gathered = head.gathered;
        for (Index i = 0; i < gathered.rows; i++) {
            Lanes inverse_sum = inverse_sums[i];
            for (Index f = 0; f < gathered.columns; f++) gathered[i][f] *= inverse_sum;
        }
    }

    // From g.gathered to the other three, which may be left out for keys and values, and are added to if `adds`.
    // g.queries may be head.queries. It overwrites both `gathered`.
    NOINLINE void backward(Index number, const Head& head, const Head& g, bool adds) const {
        Rows odds = all_odds.some_rows(number * asking, asking);
        const Lanes* inverse_sums = all_inverse_sums[number * asking];
        // With p the shares and s_ij = g_i·value_j, score ij has the gradient scale·p_ij·(s_ij − g_i·gathered_i).
        const Rows g_gathered = g.gathered;
        const Rows g_scaled = head.gathered;
        for (Index i = 0; i < g_scaled.rows; i++) {
            Lanes inverse_sum = inverse_sums[i];
            Lanes factor = inverse_sum * scale;
            Lanes offset = {};
            for (Index f = 0; f < g_scaled.columns; f++) {
                Lanes gradient = g_gathered[i][f];
                offset -= gradient * g_scaled[i][f];
                g_gathered[i][f] = gradient * inverse_sum;
                g_scaled[i][f] = gradient * factor;
            }
            offsets.at[i] = offset * factor;
        }
        if (g.values.at) pull_answerers(g.values, odds, g_gathered, adds);
        for (Index first = 0; first < asking; first += band) {
            Band part = band_at(first);
            Rows start = {offsets[first], part.rows, part.seen, 1, 0};
            multiply(part.of(odds), part.askers(g_scaled), part.answerers(head.values).transposed(), start,
                     part.of(odds));
        }
        const Rows& g_scores = odds;
        if (g.keys.at) pull_answerers(g.keys, g_scores, head.queries, adds);
        for (Index first = 0; first < asking; first += band) {
            Band part = band_at(first);
            multiply(part.askers(g.queries), part.of(g_scores), part.answerers(head.keys));
        }
    }

private:
    Index asking;  // the last tokens, whose queries are wanted: all of them, or one
    Index tokens;
    bool causal;
    Index band;  // askers that are taken together. Under a causal mask, the tokens after a band are skipped
    Real scale;
    Rows all_odds;
    Rows all_inverse_sums;
    Rows offsets;

    struct Band {
        Index first;
        Index rows;
        Index seen;
        Rows askers(const Rows& x) const { return x.some_rows(first, rows); }
        Rows answerers(const Rows& x) const { return x.some_rows(0, seen); }
        Rows of(const Rows& odds) const { return askers(odds).some_columns(0, seen); }
    };

    Band band_at(Index first) const {
        Index rows = asking - first < band ? asking - first : band;
        return {first, rows, causal ? first + rows : tokens};
    }

    void exponentiate(const Rows scores, Index first, Lanes* inverse_sums) const {
        const Real rate = scale * LOG2_E;
        for (Index i = 0; i < scores.rows; i++) {
            Lanes* row = scores[i];
            Index seen = causal ? first + i + 1 : scores.columns;
            Lanes top = largest(row, seen);
            Lanes sum = {};
            for (Index j = 0; j < seen; j++) {
                row[j] = power_of_two((row[j] - top) * rate);
                sum += row[j];
            }
            for (Index j = seen; j < scores.columns; j++) row[j] = Lanes{};
            inverse_sums[i] = 1 / sum;
        }
    }

    // g_j = Σ_i weights_ij·x_i, over the askers i that see token j.
    void pull_answerers(const Rows& g, const Rows& weights, const Rows& x, bool adds) const {
        for (Index first = 0; first < tokens; first += band) {
            Index count = tokens - first < band ? tokens - first : band;
            Index skipped = causal ? first : 0;
            Rows part = g.some_rows(first, count);
            Rows seen_by = weights.some_rows(skipped, asking - skipped).some_columns(first, count);
            multiply(part, seen_by.transposed(), x.some_rows(skipped, asking - skipped), adds ? part : Rows{});
        }
    }
};

struct AttentionShape {
    Index heads;
    Index d_key;
    Index d_value;
    bool causal;
    bool only_last;    // whether only the last token of each window asks
    bool pulls_input;  // whether x's gradient is wanted
};

// y = start + mix·(the heads' results side by side), with a row for each token that asks. Its weights are query, key
// and value, each (heads·size, features), and mix, (features, heads·d_value).
class Attention {
public:
    Rows x;
    Rows y;

    Attention(Builder& builder, Rows x, AttentionShape shape)
        : x(x),
          shape(shape),
          tokens(builder.tokens),
          asking(shape.only_last ? 1 : tokens),
          groups(builder.groups),
          route(cheapest_route()),
          gatherer(builder, shape.heads, asking, shape.causal, 1 / __builtin_sqrt(shape.d_key)) {
        Index keys = shape.heads * shape.d_key;
        Index values = shape.heads * shape.d_value;
        projection = builder.weight(2 * keys + values, x.columns);
        query = projection.some_rows(0, keys);
        key = projection.some_rows(keys, keys);
        value = projection.some_rows(2 * keys, values);
        mix = builder.weight(x.columns, values);
        y = builder.activations(groups * asking, x.columns);
        attended = builder.activations(y.rows, values);
        if (route == PROJECTED) {
            projected = builder.activations(x.rows, 2 * keys + values);
            g_projected = builder.activations(x.rows, 2 * keys + values);
            g_gathered = builder.activations(x.rows, values);
        } else if (route == RAW) {
            queries = builder.activations(y.rows, keys);
            probes = builder.activations(y.rows, shape.heads * x.columns);
            pooled = builder.activations(y.rows, shape.heads * x.columns);
            g_gathered = builder.activations(y.rows, x.columns);
            g_x = builder.activations(x.rows, x.columns);
        }
    }

    // The rows of the tokens that ask.
    Rows askers(const Rows& all_tokens) const {
        return shape.only_last ? all_tokens.every(tokens, tokens - 1) : all_tokens;
    }

    NOINLINE void forward(const Rows& start) const {
        if (route == ALONE) apply(value, x, attended);
        else if (route == PROJECTED) forward_projected();
        else forward_raw();
        apply(mix, attended, y, start);
    }

    // It leaves y's gradient in y, for the caller to pass on to `start`.
    NOINLINE void backward() const {
        pull_weight(mix, attended, y);
        multiply(route == PROJECTED ? g_gathered : attended, y, mix.values);
        if (route == ALONE) pull_projection(value, attended);
        else if (route == PROJECTED) backward_projected();
        else backward_raw();
    }

private:
    // Three ways to the same numbers.
    enum Route {
        ALONE,      // one token: the softmax is 1, and queries and keys play no part
        PROJECTED,  // as attention is defined
        RAW,        // q·(K x) = (Kᵀq)·x and Σ p (V x) = V (Σ p x), so the tokens serve as their own keys and values
    };

    AttentionShape shape;
    Index tokens;
    Index asking;
    Index groups;
    Route route;
    Gatherer gatherer;
    Weight projection, query, key, value, mix;
    Rows attended, g_gathered;
    Rows projected, g_projected;
    Rows queries, probes, pooled, g_x;  // a probe is Kᵀq

    Route cheapest_route() const {
        if (tokens == 1) return ALONE;
        return shape.only_last || 2 * x.columns < shape.d_key + shape.d_value ? RAW : PROJECTED;
    }

    void pull_projection(const Weight& w, const Rows& g) const {
        pull_weight(w, x, g);
        if (shape.pulls_input) multiply(x, g, w.values);
    }

    Head projected_head(const Rows& projections, const Rows& results, Index group, Index head) const {
        Rows own = projections.some_rows(group * tokens, tokens);
        Index keys = shape.heads * shape.d_key;
        return {own.some_columns(head * shape.d_key, shape.d_key),
                own.some_columns(keys + head * shape.d_key, shape.d_key),
                own.some_columns(2 * keys + head * shape.d_value, shape.d_value),
                results.some_rows(group * tokens, tokens).some_columns(head * shape.d_value, shape.d_value)};
    }

    void forward_projected() const {
        apply(projection, x, projected);
        for (Index group = 0; group < groups; group++)
            for (Index head = 0; head < shape.heads; head++)
                gatherer.forward(group * shape.heads + head, projected_head(projected, attended, group, head));
    }

    void backward_projected() const {
        for (Index group = 0; group < groups; group++)
            for (Index head = 0; head < shape.heads; head++)
                gatherer.backward(group * shape.heads + head, projected_head(projected, attended, group, head),
                                  projected_head(g_projected, g_gathered, group, head), false);
        pull_projection(projection, g_projected);
    }

    // One head's part of the raw route.
    struct RawHead {
        Weight key, value;
        Rows queries, probes, pooled, attended;
    };

    RawHead raw_head(Index head) const {
        return {key.some_rows(head * shape.d_key, shape.d_key),
                value.some_rows(head * shape.d_value, shape.d_value),
                queries.some_columns(head * shape.d_key, shape.d_key),
                probes.some_columns(head * x.columns, x.columns),
                pooled.some_columns(head * x.columns, x.columns),
                attended.some_columns(head * shape.d_value, shape.d_value)};
    }

    Head raw_group(const Rows& asked, const Rows& answers, const Rows& results, Index group) const {
        Rows own = answers.at ? answers.some_rows(group * tokens, tokens) : Rows{};
        return {asked.some_rows(group * asking, asking), own, own, results.some_rows(group * asking, asking)};
    }

    void forward_raw() const {
        apply(query, askers(x), queries);
        for (Index head = 0; head < shape.heads; head++) {
            RawHead own = raw_head(head);
            multiply(own.probes, own.queries, own.key.values);
            for (Index group = 0; group < groups; group++)
                gatherer.forward(head * groups + group, raw_group(own.probes, x, own.pooled, group));
            apply(own.value, own.pooled, own.attended);
        }
    }

    void backward_raw() const {
        if (shape.pulls_input) std::memset(g_x.at, 0, g_x.rows * g_x.down * sizeof(Lanes));
        for (Index head = 0; head < shape.heads; head++) {
            RawHead own = raw_head(head);
            pull_weight(own.value, own.pooled, own.attended);
            multiply(g_gathered, own.attended, own.value.values);
            for (Index group = 0; group < groups; group++)
                gatherer.backward(head * groups + group, raw_group(own.probes, x, own.pooled, group),
                                  raw_group(own.probes, shape.pulls_input ? g_x : Rows{}, g_gathered, group), true);
            add_total_product(own.key.gradient, own.queries.transposed(), own.probes);
            apply(own.key, own.probes, own.queries);
        }
        pull_weight(query, askers(x), queries);
        if (!shape.pulls_input) return;
        multiply(askers(g_x), queries, query.values, askers(g_x));
        for (Index row = 0; row < x.rows; row++) std::memcpy(x[row], g_x[row], x.columns * sizeof(Lanes));
    }
};
