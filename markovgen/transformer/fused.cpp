// The transformer of layers.py and network.py, on the kernels of ../learning/fused/. fused.py describes it to this file.

#include "../learning/fused/attention.hpp"
#include "../learning/fused/drivers.hpp"

namespace {

// In the order of ACTIVATIONS in fused.py.
const Activation ACTIVATIONS[] = {activate<gelu>, activate<softplus>, activate<hyperbolic_tangent>, activate<swish>,
                                  activate<sigmoid>};

struct BlockShape {
    Index heads, d_key, d_value, d_hidden, d_out;
    double w1, w2;
};

// Members take their weights in the order in which they are declared, which is that of Block.shapes().
struct Block {
    bool is_first;
    Attention attention;
    Norm first_norm;
    HiddenLayer hidden;
    Weight skip;
    Weight output;
    Norm second_norm;

    Block(Builder& builder, Rows x, BlockShape shape, Activation activation, bool is_first)
        : is_first(is_first),
          attention(builder, x, {shape.heads, shape.d_key, shape.d_value, false, false, !is_first}),
          first_norm(builder, attention.y, 1, shape.w1, 1),
          hidden(builder, first_norm.y, shape.d_hidden, activation),
          skip(builder.weight(shape.d_out, x.columns)),
          output(builder.weight(shape.d_out, shape.d_hidden)),
          second_norm(builder, builder.activations(x.rows, shape.d_out), 1, shape.w2, 1) {}

    NOINLINE void forward() const {
        const Rows& sum = second_norm.x;
        attention.forward(attention.x);
        first_norm.forward();
        hidden.forward();
        apply(output, hidden.y, sum);
        apply(skip, hidden.x, sum, sum);
        second_norm.forward();
    }

    NOINLINE void backward() const {
        const Rows& g_sum = second_norm.x;
        second_norm.backward();
        hidden.pull_to_weights(output, g_sum);
        pull(skip, hidden.x, g_sum);
        hidden.pull_to_input(hidden.x);
        first_norm.backward();
        attention.backward();
        if (!is_first) add(attention.x, attention.y);
    }
};

std::vector<Block> make_blocks(Builder& builder, Rows x) {
    Activation activation = ACTIVATIONS[builder.size()];
    Index depth = builder.size();
    std::vector<Block> blocks;
    for (Index index = 0; index < depth; index++) {
        BlockShape shape = {builder.size(), builder.size(),   builder.size(),  builder.size(),
                            builder.size(), builder.number(), builder.number()};
        blocks.emplace_back(builder, x, shape, activation, index == 0);
        x = blocks.back().second_norm.y;
    }
    return blocks;
}

struct Transformer {
    Index tokens;
    std::vector<Block> blocks;
    Rows last;
    Rows y;
    Weight readout;
    Bias bias;

    Transformer(Builder& builder, Rows x)
        : tokens(builder.tokens),
          blocks(make_blocks(builder, x)),
          last(blocks.back().second_norm.y),
          y(builder.activations(builder.groups, builder.problem.outputs)),
          readout(builder.weight(y.columns, tokens * last.columns)),
          bias(builder, y.columns) {}

    Weight readout_of(Index token) const {
        Index first = token * last.columns;
        return {readout.values.some_columns(first, last.columns), readout.gradient.some_columns(first, last.columns)};
    }

    void forward() const {
        for (const Block& block : blocks) block.forward();
        for (Index token = 0; token < tokens; token++)
            apply(readout_of(token), last.every(tokens, token), y, token == 0 ? bias.as_start() : y);
    }

    void backward() const {
        pull_bias(bias.weight, y);
        for (Index token = 0; token < tokens; token++) pull(readout_of(token), last.every(tokens, token), y);
        for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) block->backward();
    }
};

}  // namespace

EXPORTED Index evaluate(const Problem* problem, const Real* inputs, Real* outputs, Index count, Index done) {
    return evaluate_windows<Transformer>(*problem, inputs, outputs, count, done);
}

#if TRAINING

EXPORTED Index train(const Problem* problem, const Batches* batches, Real* state, Index length, Index done) {
    return train_with_adam<Transformer>(*problem, *batches, state, length, done);
}

// The steps of ascent.py. Adam's position stays within ±limits, and the weights are that position times `units`.
EXPORTED Index climb(const Problem* problem, const Batches* batches, Real* state, Index length, const Lanes* units,
                     const Lanes* limits, Index done) {
    Adam adam = adam_in(state, length);
    Lanes* weights = (Lanes*)problem->weights;
    return take_steps<Transformer>(*problem, *batches, done, [&](const Rates& now) {
        Real squares = total(sum_of(adam.registers, [&](Index i) { return adam.gradient[i] * adam.gradient[i]; }));
        Real inverse_length = 1 / (__builtin_sqrtf(squares) + 1e-30f);
        for (Index i = 0; i < adam.registers; i++) adam.gradient[i] *= inverse_length;
        adam.step(now);
        for (Index i = 0; i < adam.registers; i++) {
            adam.position[i] = at_most(at_least(adam.position[i], -limits[i]), limits[i]);
            weights[i] = adam.position[i] * units[i];
        }
    });
}

#endif
