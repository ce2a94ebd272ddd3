/* The walkers' average is one chain, whose autocorrelation gives an error that allows for them all.
 */
#include "results/walkers.h"

#include "math/dense.h"
#include "results/mixing.h"

#include <math.h>

/* Of many draws, just so many in each autocorrelation time are ranked. */
enum { MANY_DRAWS = 250000, STEPS_IN_MEMORY = 8, FEWEST_STEPS = 8 };

typedef struct {
  double mean, error;
  double memory; /* steps for each effective one */
} Average;

bsm_int bsm_walkers_room(bsm_summariser summariser)
{
  return bsm_summary_room(summariser) + 2 * ((summariser.chains * summariser.length + 7) / 8 * 8);
}

/* NaN if it is too short, or does not vary. */
static Average follow_average(bsm_summariser summariser, const double *draws, double *scratch)
{
  const bsm_int length = summariser.length;
  double *means = scratch, squares = 0, mean = 0;
  bsm_fill(length, 0, means);
  for (bsm_int c = 0; c < summariser.chains; c++)
    bsm_axpy(length, 1 / (double)summariser.chains, draws + c * length, means);
  for (bsm_int d = 0; d < length; d++)
    mean += means[d] / (double)length;
  for (bsm_int d = 0; d < length; d++)
    squares += (means[d] - mean) * (means[d] - mean);
  const double sd = sqrt(squares / (double)(length - 1));
  if (length < FEWEST_STEPS || !isnormal(sd))
    return (Average){NAN, NAN, NAN};
  for (bsm_int d = 0; d < length; d++)
    means[d] = (means[d] - mean) / sd;
  const bsm_chains halves = {2, length / 2, scratch + (length + 7) / 8 * 8};
  const double ess = bsm_mixing_of(halves, means).ess;
  return (Average){mean, sd / sqrt(ess), (double)length / ess};
}

static double sd_about(double mean, bsm_int count, const double *draws)
{
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (bsm_int k = 0; k < count; k++)
    squares += (draws[k] - mean) * (draws[k] - mean);
  return sqrt(squares / (double)(count - 1));
}

/* Returns the new length of each chain. */
static bsm_int thin_out(bsm_summariser summariser, bsm_int spacing, double *draws)
{
  const bsm_int length = summariser.length / spacing;
  for (bsm_int c = 0; c < summariser.chains; c++)
    for (bsm_int d = 0; d < length; d++)
      draws[c * length + d] = draws[c * summariser.length + d * spacing];
  return length;
}

bsm_summary bsm_summarise_walkers(bsm_summariser summariser, double *draws, double *scratch)
{
  const bsm_int count = summariser.chains * summariser.length;
  const Average average = follow_average(summariser, draws, scratch);
  const double spacing =
      fmin(fmax(1, average.memory / STEPS_IN_MEMORY), (double)summariser.length / 100);
  const double sd = count > MANY_DRAWS && spacing >= 2 ? sd_about(average.mean, count, draws) : NAN;
  if (isnormal(sd))
    summariser.length = thin_out(summariser, (bsm_int)spacing, draws);
  summariser.scores = scratch + bsm_summary_room(summariser);
  bsm_summariser_prepare(summariser);
  bsm_summary summary = bsm_summarise(summariser, draws, scratch);
  if (isnormal(sd)) {
    summary.mean = average.mean;
    summary.sd = sd;
  }
  if (average.error > summary.mcse) {
    const double share = summary.mcse / average.error * (summary.mcse / average.error);
    summary.mcse = average.error;
    summary.ess_bulk *= share;
    summary.ess_tail *= share;
    summary.ess_least *= share;
  }
  return summary;
}
