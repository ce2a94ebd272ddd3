/* Adaptive integration of a density of one to three coordinates.
 *
 * Each mode has a chart, which maps a cube onto the whole space, and takes its smooth share of the
 * density. The cubes are cut into cells, and the cell with the largest error is halved in turn. A
 * thin ridge can pass between the nodes of a cell, so draws along the ridges bear witness against
 * it. */
#ifndef BSM_CUBATURE_H
#define BSM_CUBATURE_H

#include "samplers/modes.h"

enum { BSM_CUBATURE_SIZE = 3 };

/* A point in a chart's cube, with the integrand there. */
typedef struct {
  double u[BSM_CUBATURE_SIZE], height;
  bool auditor; /* no cell is cut for its sake, so it can measure what they all miss */
  double mass;  /* the share of the whole that an auditor stands for */
} bsm_witness;

typedef struct {
  const bsm_mode *chart;
  bsm_witness *witnesses; /* those that lie in it */
  bsm_int witness_count;
  double lo[BSM_CUBATURE_SIZE], width[BSM_CUBATURE_SIZE];
  double mass, error;
  double rim, beyond; /* the parts of that mass which lie just within the horizon, and past it */
  double ceiling;     /* the mass that it would have at its highest point */
  bsm_int roughest_axis;
} bsm_cell;

typedef struct {
  const bsm_modes *modes;
  bsm_cell *cells; /* their masses are multiples of exp(log_unit) */
  bsm_int count;
  double log_unit;
  double log_mass, error; /* of the whole; the error is NaN if the integral overflows */
  bsm_int evaluations, auditors;
  double rim, beyond; /* as shares of the whole */
  bool ridged;        /* even a small cell missed what a witness saw */
  bool shortened;     /* what lay past the horizon was rounding, and is left out */
  bool logarithmic[BSM_CUBATURE_SIZE];
} bsm_cubature;

/* Abandons the crew's job, with the reason, unless the density suits. */
void bsm_cubature_check(const bsm_density *density);
/* Roughly how many operations a smooth density takes. */
double bsm_cubature_cost(const bsm_density *density);
bsm_cubature *bsm_cubature_new(const bsm_modes *modes);

/* Finds the point at these shares of a cell's widths, and returns the log of the factor that turns
 * the density there into an estimate of the cell's mass. */
double bsm_cell_point(const bsm_cubature *cubature, const bsm_cell *cell, const double *shares,
                      double *x);

/* A way of laying out a cell's points. */
typedef struct {
  bsm_int size, count;
  bool even; /* a low-discrepancy set, for rough integrands, and not the cubature's own nodes */
} bsm_layout;
bsm_layout bsm_layout_of_nodes(bsm_int size);

/* Writes the points, one after another, and the mass that each stands for. It uses chain 0. */
void bsm_cell_weigh(const bsm_cubature *cubature, const bsm_cell *cell, bsm_layout layout,
                    double *points, double *masses);

#endif
