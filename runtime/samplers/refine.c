/* Hamiltonian moves that go where the posterior is too narrow for the tuned step, as in the neck of
 * a funnel. A trajectory whose energy goes astray is tried again in shorter steps. Its end is
 * accepted only if the way back needs the same steps, which keeps the move reversible: delayed
 * rejection, after Modi, Barnett and Carpenter (2023). Where the step suits, it costs nothing. */
#include "samplers/transitions.h"

enum { DIVISOR = 4, FINEST = 256, MOST_STEPS = 8192 };
static const double greatest_error = 6;
/* An error that shorter steps change by less than this share comes from a jump in the density. */
static const double same_error = 0.02;

typedef struct {
  bsm_point *point;
  const double *momentum;
  double energy;
  double step;
  bsm_int count;
} Launch;

typedef struct {
  bsm_int parts; /* into which each step is cut */
  double energy; /* at the end */
  double error;  /* the range of the energy on the way, or infinity at a wall */
  bool rough;    /* shorter steps might do better */
} Flight;

/* The energy is looked at in places that are the same on the way back. */
static Flight fly(bsm_walker *walker, Launch launch, bsm_int parts, bsm_particle *particle)
{
  const bsm_int size = walker->density->size;
  bsm_point_copy(size, launch.point, &particle->point);
  bsm_copy(size, launch.momentum, particle->momentum);
  Flight flight = {.parts = parts};
  double least = launch.energy, most = launch.energy;
  for (bsm_int k = 0; k < parts && flight.error <= greatest_error; k++) {
    flight.energy = bsm_walker_leap(walker, particle, launch.step / (double)parts, launch.count);
    least = fmin(least, flight.energy);
    most = fmax(most, flight.energy);
    const bool overflowed = isfinite(flight.energy) && !isfinite(particle->point.log_density);
    flight.error = most - least + (overflowed ? BSM_DIVERGENT_RISE : 0);
  }
  flight.rough = flight.error > greatest_error && isfinite(flight.error);
  return flight;
}

/* The first flight that is not rough, or the last that is allowed. */
static Flight refine(bsm_walker *walker, Launch launch, bsm_int most_parts, bsm_particle *particle)
{
  Flight flight = fly(walker, launch, 1, particle);
  while (flight.rough && flight.parts * DIVISOR <= most_parts) {
    const double before = flight.error;
    flight = fly(walker, launch, flight.parts * DIVISOR, particle);
    flight.rough &= fabs(flight.error - before) > same_error * before;
  }
  return flight;
}

/* Whether every coarser flight back from ends[0] is rough. */
static bool is_reversible(bsm_walker *walker, Launch launch, Flight flight)
{
  bsm_particle *end = &walker->ends[0];
  const Launch back = {&end->point, end->momentum, flight.energy, -launch.step, launch.count};
  return flight.parts == 1 || refine(walker, back, flight.parts / DIVISOR, &walker->ends[1]).rough;
}

bsm_draw bsm_refining_move(bsm_walker *walker, double step, bsm_int count)
{
  const Launch launch = {&walker->here, walker->work, bsm_walker_launch(walker), step, count};
  bsm_copy(walker->density->size, walker->ends[0].momentum, walker->work);
  const bsm_int most_parts = count * FINEST < MOST_STEPS ? FINEST : MOST_STEPS / count;
  const Flight flight = refine(walker, launch, most_parts, &walker->ends[0]);
  const bool sound = flight.error <= greatest_error && is_reversible(walker, launch, flight);
  return bsm_walker_settle(
      walker, (bsm_draw){.acceptance = sound ? bsm_acceptance(launch.energy - flight.energy) : 0,
                         .divergent = flight.rough});
}
