/* Learns how long a Hamiltonian trajectory should be, by following long ones and noting how far
 * each coordinate has gone at several stops on the way. */
#ifndef BSM_LENGTHS_H
#define BSM_LENGTHS_H

#include "samplers/transitions.h"

typedef struct bsm_lengths bsm_lengths;

/* `longest` counts leapfrog steps. */
bsm_lengths *bsm_lengths_new(const bsm_density *density, double longest);
/* A transition to one of the stops. */
bsm_draw bsm_lengths_explore(bsm_lengths *lengths, bsm_walker *walker, double step);
/* The mean number of steps that gives the slowest coordinate most effective draws a gradient. */
double bsm_lengths_choose(const bsm_lengths *lengths);

/* A number of steps with this mean, varied so that no orbit closes on itself. */
bsm_int bsm_lengths_draw(double mean, bsm_rng *rng);

#endif
