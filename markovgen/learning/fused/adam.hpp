// The step of ../adam.py.

#pragma once

#include "lanes.hpp"

// `Rates` in ../adam.py has the same fields.
struct Rates {
    Real rest1;
    Real beta2;
    Real rest2;
    Real step;
    Real unbias;
    Real strength;
};

// Each vector is aligned, and padded with zeros to `registers` whole registers.
struct Adam {
    Lanes* position;
    Lanes* gradient;
    Lanes* mean;
    Lanes* square;
    Index registers;

    // It leaves the gradient at zero.
    void step(const Rates now) const {
        const Adam self = *this;
        for (Index i = 0; i < self.registers; i++) {
            Lanes g = self.gradient[i] + now.strength * self.position[i];
            Lanes new_mean = self.mean[i] + now.rest1 * (g - self.mean[i]);
            Lanes new_square = now.beta2 * self.square[i] + now.rest2 * g * g;
            self.position[i] -= now.step * new_mean / (root(new_square) * now.unbias + Real(1e-8));
            self.mean[i] = new_mean;
            self.square[i] = new_square;
            self.gradient[i] = Lanes{};
        }
    }
};
