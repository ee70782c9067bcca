// The gradients of the losses in ../losses.py.

#pragma once

#include "functions.hpp"

// In the order of LOSSES in library.py.
enum Loss { SQUARED, PSEUDO_HUBER, CAUCHY, EUCLIDEAN, HINGE, CROSS_ENTROPY };

inline void pull_euclidean(Lanes* y, const Lanes* labels, Index outputs) {
    for (Index o = 0; o < outputs; o++) y[o] -= labels[o];
    Lanes length = root(sum_of(outputs, [&](Index o) { return y[o] * y[o]; }));
    for (Index o = 0; o < outputs; o++) y[o] /= length + Real(1e-30);
}

// Rivals that tie share the gradient.
inline void pull_hinge(Lanes* y, const Lanes* labels, Index outputs) {
    Lanes own = sum_of(outputs, [&](Index o) { return y[o] * labels[o]; });
    for (Index o = 0; o < outputs; o++) y[o] = labels[o] > 0 ? all(-Real(__builtin_inf())) : y[o];
    Lanes rival = largest(y, outputs);
    for (Index o = 0; o < outputs; o++) y[o] = y[o] == rival ? 1 - labels[o] : all(0);
    Lanes ties = sum_of(outputs, [&](Index o) { return y[o]; });
    Lanes active = 1 + rival - own > 0 ? all(1) : all(0);
    for (Index o = 0; o < outputs; o++) y[o] = (y[o] / ties - labels[o]) * active;
}

inline void pull_cross_entropy(Lanes* y, const Lanes* labels, Index outputs) {
    Lanes top = largest(y, outputs);
    for (Index o = 0; o < outputs; o++) y[o] = decay(y[o] - top);
    Lanes inverse_sum = 1 / sum_of(outputs, [&](Index o) { return y[o]; });
    for (Index o = 0; o < outputs; o++) y[o] = y[o] * inverse_sum - labels[o];
}

// Overwrite the outputs y with the loss's gradient.
inline void pull_loss(Loss loss, Lanes* y, const Lanes* labels, Index outputs) {
    if (loss == EUCLIDEAN) return pull_euclidean(y, labels, outputs);
    if (loss == HINGE) return pull_hinge(y, labels, outputs);
    if (loss == CROSS_ENTROPY) return pull_cross_entropy(y, labels, outputs);
    for (Index o = 0; o < outputs; o++) {
        Lanes r = y[o] - labels[o];
        if (loss == SQUARED) y[o] = r + r;
        else if (loss == PSEUDO_HUBER) y[o] = r / root(1 + r * r);
        else y[o] = 2 * r / (1 + r * r);
    }
}
