/* One of the plan's targets, seen as a function of a flat vector of real coordinates. */
#ifndef BSM_DENSITY_H
#define BSM_DENSITY_H

#include "samplers/crew.h"

#include <math.h>
#include <string.h>

/* Points are scored a strip at a time. Coordinate j of point p is at j * BSM_STRIP + p. */
enum { BSM_STRIP = 32 };

/* For the few loops that compilers do not keep in registers by themselves. */
typedef double bsm_octet __attribute__((vector_size(8 * sizeof(double)), aligned(8), may_alias));
_Static_assert(BSM_PADDING == 8 && BSM_STRIP == 32, "an octet fits the padding, and four a strip");

/* The coordinates of one variable. */
typedef struct {
  const bsm_coordinates *fields;
  bsm_int rank;
  bsm_int first, count;
  const bsm_int *elements; /* which element each one is, or NULL if they all are */
} bsm_part;

typedef struct {
  const bsm_crew *crew;
  const bsm_target *target;
  bsm_int size;
  bsm_int part_count;
  bsm_part *parts;
  bsm_int leftover_count;
  bsm_int *leftovers;                  /* the sampled variables on which it is conditional */
  double cost;                         /* a rough count of the operations in one gradient */
  struct bsm_mask *masks;              /* how to hold the leftovers, for each chain; or NULL */
  double **points;                     /* room for a point, for each chain */
  const struct bsm_marginal *marginal; /* what stands in for the target's gradient, or NULL */
  /* If its precision is not 0, bsm_density_at includes this normal bump of height 1. */
  struct {
    bsm_int coordinate;
    double centre, precision;
  } tether;
} bsm_density;

/* Over all the target's coordinates. */
bsm_density *bsm_density_new(const bsm_crew *crew, const bsm_target *target);
/* The general target over just these variables. Use it between `enter` and `leave`. */
bsm_density *bsm_density_of_block(const bsm_crew *crew, const bsm_int *variables, bsm_int count);
/* The same over all real variables, with the discrete ones held and not summed out. */
bsm_density *bsm_density_of_reals(const bsm_crew *crew);
void bsm_density_enter(const bsm_density *density, bsm_chain *chain);
void bsm_density_leave(const bsm_density *density, bsm_chain *chain);

/* The log density, which is -inf unless it is finite, and its gradient, if that is not NULL. It
 * leaves the chain's values at x. */
double bsm_density_at(const bsm_density *density, bsm_chain *chain, const double *x,
                      double *gradient);
/* Of a strip of points. It may disturb the chain's values. */
void bsm_density_of_strip(const bsm_density *density, bsm_chain *chain, const double *strip,
                          double *log_densities);

/* The same for just the first `count` points, and the rest of their last vector. */
void bsm_density_of_points(const bsm_density *density, bsm_chain *chain, const double *strip,
                           bsm_int count, double *log_densities);

void bsm_density_read(const bsm_density *density, bsm_chain *chain, double *x);
void bsm_density_write(const bsm_density *density, bsm_chain *chain, const double *x);
/* After `write`, draws what the target has summed or integrated out. */
void bsm_density_restore(const bsm_density *density, bsm_chain *chain);
/* Whether any of that is wanted; see bsm_sampler_settings. */
bool bsm_density_removes(const bsm_density *density, const double *wanted);

bsm_int bsm_density_variable(const bsm_density *density, bsm_int coordinate);

static inline void bsm_copy(bsm_int count, const double *from, double *to)
{
  memcpy(to, from, sizeof(double) * (size_t)count);
}

static inline void bsm_clear(bsm_int count, double *values)
{
  memset(values, 0, sizeof(double) * (size_t)count);
}

static inline bool bsm_all_finite(bsm_int count, const double *values)
{
  for (bsm_int k = 0; k < count; k++)
    if (!isfinite(values[k]))
      return false;
  return true;
}

static inline void bsm_strip_get(bsm_int size, const double *strip, bsm_int point, double *x)
{
  for (bsm_int j = 0; j < size; j++)
    x[j] = strip[j * BSM_STRIP + point];
}

static inline void bsm_strip_put(bsm_int size, double *strip, bsm_int point, const double *x)
{
  for (bsm_int j = 0; j < size; j++)
    strip[j * BSM_STRIP + point] = x[j];
}

#endif
