/* The no-U-turn sampler, with multinomial sampling and the generalised criterion of Betancourt
 * (2017), "A conceptual introduction to Hamiltonian Monte Carlo". */
#include "samplers/transitions.h"

#include "bsm_math.h"
#include "math/dense.h"

typedef struct {
  double *momentum, *velocity;
} Motion;

/* A stretch of the trajectory: the sum of its momenta, and its motion at the end built first. */
typedef struct {
  double *sum;
  Motion first;
} Span;

struct bsm_tree {
  /* At each depth: the newer half that is being joined, and where the older half ended. */
  Span halves[BSM_MOST_DEPTH];
  Motion joints[BSM_MOST_DEPTH];
  double *sum;
  bsm_point pick; /* from the part that is being added */
  double log_weight;
  double energy, step;
  double acceptances;
  bsm_int steps;
  bool divergent;
};
typedef struct bsm_tree Tree;

void bsm_walker_add_tree(bsm_walker *walker)
{
  const bsm_crew *crew = walker->density->crew;
  const bsm_int size = walker->density->size;
  Tree *tree = walker->tree = bsm_crew_bytes(crew, sizeof *tree);
  tree->sum = bsm_crew_doubles(crew, size);
  tree->pick = bsm_point_new(walker->density);
  for (int depth = 0; depth < BSM_MOST_DEPTH; depth++) {
    double *room = bsm_crew_doubles(crew, 5 * size);
    tree->halves[depth] = (Span){room, {room + size, room + 2 * size}};
    tree->joints[depth] = (Motion){room + 3 * size, room + 4 * size};
  }
}

static void note_motion(bsm_int size, const bsm_particle *particle, Motion motion)
{
  bsm_copy(size, particle->momentum, motion.momentum);
  bsm_copy(size, particle->velocity, motion.velocity);
}

/* Whether both velocities point along a + b. */
static bool goes_on(bsm_int size, const double *a, const double *b, const double *one,
                    const double *other)
{
  return bsm_dot(size, a, one) + bsm_dot(size, b, one) > 0 &&
         bsm_dot(size, a, other) + bsm_dot(size, b, other) > 0;
}

/* Adds the newer span to the older. False if the whole turns back, or either with a step more. */
static bool join(bsm_int size, Span older, Motion joint, Span newer, const bsm_particle *tip)
{
  const bool straight =
      goes_on(size, older.sum, newer.sum, older.first.velocity, tip->velocity) &&
      goes_on(size, older.sum, newer.first.momentum, older.first.velocity, newer.first.velocity) &&
      goes_on(size, newer.sum, joint.momentum, joint.velocity, tip->velocity);
  bsm_axpy(size, 1, newer.sum, older.sum);
  return straight;
}

static bool add_leaf(bsm_walker *walker, bsm_particle *tip, Span span)
{
  const bsm_int size = walker->density->size;
  Tree *tree = walker->tree;
  const double rise = bsm_walker_leap(walker, tip, tree->step, 1) - tree->energy;
  /* A smaller step is no cure for a wall that lies further on. */
  if (isinf(rise) && tree->steps > 0)
    return false;
  tree->steps++;
  tree->acceptances += bsm_acceptance(-rise);
  tree->divergent = bsm_is_divergent(rise);
  if (tree->divergent || isinf(rise))
    return false;
  tree->log_weight = bsm_log_add(tree->log_weight, -rise);
  if (bsm_chain_accepts(walker->chain, -rise - tree->log_weight))
    bsm_point_copy(size, &tip->point, &tree->pick);
  bsm_copy(size, tip->momentum, span.sum);
  note_motion(size, tip, span.first);
  return true;
}

/* Takes 2^depth steps from the tip. False if they must be discarded. */
static bool build(bsm_walker *walker, bsm_particle *tip, int depth, Span span)
{
  if (depth == 0)
    return add_leaf(walker, tip, span);
  const bsm_int size = walker->density->size;
  const Span newer = walker->tree->halves[depth - 1];
  const Motion joint = walker->tree->joints[depth - 1];
  if (!build(walker, tip, depth - 1, span))
    return false;
  note_motion(size, tip, joint);
  return build(walker, tip, depth - 1, newer) && join(size, span, joint, newer, tip);
}

static void plant(bsm_walker *walker)
{
  const bsm_int size = walker->density->size;
  Tree *tree = walker->tree;
  bsm_particle *ends = walker->ends;
  tree->energy = bsm_walker_launch(walker);
  tree->acceptances = 0;
  tree->steps = 0;
  tree->divergent = false;
  bsm_metric_push(walker->metric, 0, 0, &ends[0]);
  bsm_point_copy(size, &ends[0].point, &ends[1].point);
  note_motion(size, &ends[0], (Motion){ends[1].momentum, ends[1].velocity});
  bsm_copy(size, ends[0].momentum, tree->sum);
}

bsm_draw bsm_nuts_move(bsm_walker *walker, double step, int most_depth)
{
  const bsm_int size = walker->density->size;
  Tree *tree = walker->tree;
  bsm_draw draw = {.repeated = true};
  plant(walker);
  double log_weight = 0;
  for (bool straight = true; straight && draw.depth < most_depth; draw.depth++) {
    const bool forward = bsm_rng_uniform(&walker->chain->rng) < 0.5;
    bsm_particle *tip = &walker->ends[forward], *far = &walker->ends[!forward];
    const Span newer = tree->halves[draw.depth];
    const Motion joint = tree->joints[draw.depth];
    tree->step = forward ? step : -step;
    tree->log_weight = -INFINITY;
    note_motion(size, tip, joint);
    if (!build(walker, tip, draw.depth, newer))
      break;
    if (bsm_chain_accepts(walker->chain, tree->log_weight - log_weight)) {
      bsm_point_copy(size, &tree->pick, &walker->here);
      draw.repeated = false;
    }
    log_weight = bsm_log_add(log_weight, tree->log_weight);
    straight = join(size, (Span){tree->sum, {far->momentum, far->velocity}}, joint, newer, tip);
  }
  draw.acceptance = tree->acceptances / (double)tree->steps;
  draw.divergent = tree->divergent;
  return draw;
}
