// The decoder of network.py, on the kernels of ../learning/fused/. trainer.py describes it to this file.

#include "../learning/fused/attention.hpp"
#include "../learning/fused/drivers.hpp"

namespace {

// As torch's LayerNorm.
Norm layer_norm(Builder& builder, Rows x) { return Norm(builder, x, x.columns, 1, Real(1e-5)); }

// Members take their weights in the order in which they are declared, which is that of DecoderShape.shapes().
struct Embedding {
    Index tokens;
    Rows x;
    Rows y;
    Weight matrix;
    Weight positions;

    Embedding(Builder& builder, Rows x, Index width)
        : tokens(builder.tokens),
          x(x),
          y(builder.activations(x.rows, width)),
          matrix(builder.weight(width, x.columns)),
          positions(builder.weight(tokens, width)) {}

    void forward() const {
        apply(matrix, x, y);
        const Rows sums = y;
        for (Index row = 0; row < sums.rows; row++) {
            const Real* position = positions.values[row % tokens];
            for (Index f = 0; f < sums.columns; f++) sums[row][f] += position[f];
        }
    }

    void backward() const {
        pull_weight(matrix, x, y);
        for (Index token = 0; token < tokens; token++) pull_bias(positions.some_rows(token, 1), y.every(tokens, token));
    }
};

// Only the last token is read out, so the last block carries no other past its attention.
struct Block {
    Norm first_norm;
    Attention attention;
    Norm second_norm;
    HiddenLayer hidden;
    Weight output;
    Bias output_bias;
    Rows y;

    Block(Builder& builder, Rows x, Index heads, Index d_hidden, bool is_last)
        : first_norm(layer_norm(builder, x)),
          attention(builder, first_norm.y, {heads, x.columns / heads, x.columns / heads, true, is_last, true}),
          second_norm(layer_norm(builder, attention.y)),
          hidden(builder, second_norm.y, d_hidden, activate<gelu>),
          output(builder.weight(x.columns, d_hidden)),
          output_bias(builder, x.columns),
          y(builder.activations(attention.y.rows, x.columns)) {}

    NOINLINE void forward() const {
        first_norm.forward();
        attention.forward(attention.askers(first_norm.x));
        second_norm.forward();
        hidden.forward();
        apply(output, hidden.y, y, output_bias.as_start());
        add(y, attention.y);
    }

    NOINLINE void backward() const {
        pull_bias(output_bias.weight, y);
        hidden.pull_to_weights(output, y);
        hidden.pull_to_input();
        second_norm.backward();
        add(attention.y, y);
        attention.backward();
        first_norm.backward();
        add(attention.askers(first_norm.x), attention.y);
    }
};

std::vector<Block> make_blocks(Builder& builder, Rows x) {
    Index depth = builder.size();
    std::vector<Block> blocks;
    for (Index index = 0; index < depth; index++) {
        Index heads = builder.size();
        Index d_hidden = builder.size();
        blocks.emplace_back(builder, x, heads, d_hidden, index == depth - 1);
        x = blocks.back().y;
    }
    return blocks;
}

struct Decoder {
    Embedding embedding;
    std::vector<Block> blocks;
    Norm final_norm;
    Rows y;
    Weight readout;
    Bias bias;

    Decoder(Builder& builder, Rows x)
        : embedding(builder, x, builder.size()),
          blocks(make_blocks(builder, embedding.y)),
          final_norm(layer_norm(builder, blocks.back().y)),
          y(builder.activations(builder.groups, builder.problem.outputs)),
          readout(builder.weight(y.columns, final_norm.y.columns)),
          bias(builder, y.columns) {}

    void forward() const {
        embedding.forward();
        for (const Block& block : blocks) block.forward();
        final_norm.forward();
        apply(readout, final_norm.y, y, bias.as_start());
    }

    void backward() const {
        pull_bias(bias.weight, y);
        pull(readout, final_norm.y, y);
        final_norm.backward();
        for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) block->backward();
        embedding.backward();
    }
};

}  // namespace

EXPORTED Index evaluate(const Problem* problem, const Real* inputs, Real* outputs, Index count, Index done) {
    return evaluate_windows<Decoder>(*problem, inputs, outputs, count, done);
}

#if TRAINING

EXPORTED Index train(const Problem* problem, const Batches* batches, Real* state, Index length, Index done) {
    return train_with_adam<Decoder>(*problem, *batches, state, length, done);
}

#endif
