/* Each helper has a State of its own, and scores a whole number of vectors of points. */
#include "samplers/scorers.h"

#include "samplers/parabolas.h"

enum { MOST_SHARES = BSM_STRIP / BSM_PADDING };
static const double least_shared_cost = 20000; /* of one gradient */

struct bsm_scorers {
  const bsm_density *density;
  bsm_int count; /* of shares; the chain itself takes the first */
  struct {
    bsm_density density;
    bsm_chain *chain;
  } helpers[MOST_SHARES];
};

bsm_scorers *bsm_scorers_new(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  bsm_scorers *scorers = BSM_NEW(crew->context, bsm_scorers, 1);
  scorers->density = density;
  scorers->count = 1;
  while (crew->count == 1 && !density->marginal && density->cost > least_shared_cost &&
         scorers->count < MOST_SHARES && 2 * scorers->count <= bsm_pool_threads(crew->pool))
    scorers->count *= 2;
  for (bsm_int k = 1; k < scorers->count; k++) {
    scorers->helpers[k].chain = bsm_chain_new(crew, 0);
    bsm_density *copy = &scorers->helpers[k].density;
    *copy = *density;
    copy->points = BSM_NEW(crew->context, double *, 1);
    copy->points[0] = bsm_crew_doubles(crew, density->size);
  }
  return scorers;
}

typedef struct {
  const bsm_scorers *scorers;
  bsm_chain *chain;
  const double *strip;
  double *log_densities;
} Job;

static void score_share(void *shared, bsm_int k)
{
  const Job *job = shared;
  const bsm_scorers *scorers = job->scorers;
  const bsm_int count = BSM_STRIP / scorers->count;
  bsm_density_of_points(k ? &scorers->helpers[k].density : scorers->density,
                        k ? scorers->helpers[k].chain : job->chain, job->strip + k * count, count,
                        job->log_densities + k * count);
}

void bsm_scorers_score(const bsm_scorers *scorers, bsm_chain *chain, const double *strip,
                       double *log_densities)
{
  const bsm_int before = chain->evaluations;
  for (bsm_int k = 1; k < scorers->count; k++)
    bsm_parabolas_copy(scorers->density, chain, scorers->helpers[k].chain);
  Job job = {scorers, chain, strip, NULL};
  job.log_densities = log_densities;
  bsm_pool_run(scorers->density->crew->pool, scorers->count, score_share, &job);
  chain->evaluations = before + BSM_STRIP;
}
