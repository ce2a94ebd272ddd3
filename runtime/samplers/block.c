/* The move of a block of real coordinates, with the adaptation of its metric and its step. */
#include "samplers/lengths.h"
#include "samplers/moves.h"
#include "samplers/parabolas.h"
#include "samplers/walks.h"

enum {
  PARABOLA_WINDOWS = 3,
  EARLY_WINDOWS = 3, /* in which the chains may still be far from the posterior */
  FEWEST_ROWS = 16,
  MOST_ROWS = 128,
  HISTORY_ROOM = 1 << 21, /* numbers, in all chains */
  FEWEST_DIVERGENCES = 3,
};
static const double settled_change = 2, most_divergent = 0.003, least_acceptance = 0.01;
static const double refining_share = 1.0 / 3;
/* A normal posterior would accept any step. This one turns it by about a fifth of a circle. */
static const double longest_rotation = 1.5;

/* What the kept draws have shown of one chain. */
typedef struct {
  double moves, acceptances, divergences;
  double blame[]; /* divergences, for each part of the density */
} Account;

typedef struct {
  bsm_walker *walker;
  bool placed; /* the walker is at the chain's values */
  double step;
  double log_steps, step_count; /* over the later part of a window */
  double evaluations;
  bsm_int rows;
  Account *account;
} Seat;

typedef struct {
  bsm_move move;
  const bsm_density *density;
  bsm_block_options options;
  bsm_metric *metric;
  bsm_parabolas *parabolas;
  bsm_lengths *lengths;
  double step, length; /* a length of 0 means that NUTS chooses */
  double tree_size;    /* the mean steps of NUTS, in the last window */
  bsm_int most_rows;
  double *points, *gradients; /* the window's history: most_rows rows for each chain */
  double *centre;
  Seat **seats;
} Block;

static bool is_hamiltonian(const Block *block)
{
  return block->options.kernel != BSM_WALK && block->options.kernel != BSM_SLICE;
}

static double aimed_acceptance(const Block *block)
{
  switch (block->options.kernel) {
  case BSM_CAREFUL_NUTS: return 0.95;
  case BSM_WALK: return 0.23 + 0.2 / (double)block->density->size;
  case BSM_HMC: return 0.87; /* the tails mix worst, and want shorter steps than the bulk */
  default: return 0.8;
  }
}

/* A value that has rounded to the end of its range has no coordinate, so it keeps its old one. */
static void take_place(const Block *block, Seat *seat, bsm_chain *chain)
{
  bsm_point *here = &seat->walker->here;
  double *x = seat->walker->work;
  bsm_density_read(block->density, chain, x);
  for (bsm_int j = 0; j < block->density->size; j++)
    if (isfinite(x[j]))
      here->x[j] = x[j];
  here->log_density = bsm_density_at(block->density, chain, here->x, here->gradient);
  seat->placed = block->options.alone;
}

static bsm_draw follow_trajectory(const Seat *seat, double length)
{
  bsm_rng *rng = &seat->walker->chain->rng;
  const double share = 1.15 - 0.5 * pow(bsm_rng_uniform(rng), 2);
  return bsm_refining_move(seat->walker, share * seat->step, bsm_lengths_draw(length, rng));
}

static bsm_draw make_transition(const Block *block, Seat *seat, const bsm_phase *phase)
{
  bsm_walker *walker = seat->walker;
  if (!is_hamiltonian(block))
    return block->options.kernel == BSM_WALK ? bsm_walk_move(walker, seat->step)
                                             : bsm_slice_move(walker);
  if (phase->stage == BSM_TRYING && block->lengths)
    return bsm_lengths_explore(block->lengths, walker, seat->step);
  if (block->length > 0)
    return follow_trajectory(seat, block->length);
  /* NUTS cannot enter a place that is too narrow for its step, so it takes turns with moves that
   * can; and only their divergences show that something is out of reach. */
  if (phase->stage == BSM_KEEPING && bsm_rng_uniform(&walker->chain->rng) < refining_share)
    return follow_trajectory(seat, 1 + block->tree_size / 2);
  const bool early = phase->stage == BSM_FITTING && phase->window < 4;
  bsm_draw draw =
      bsm_nuts_move(walker, seat->step, early ? 5 + (int)phase->window : BSM_MOST_DEPTH);
  draw.divergent = false;
  return draw;
}

static void set_step(Seat *seat, double step)
{
  seat->step = seat->walker->rotates ? fmin(step, longest_rotation) : step;
}

/* Robbins and Monro's rule, with gains that fall from each change of metric. */
static void adapt_step(const Block *block, Seat *seat, const bsm_phase *phase, double acceptance)
{
  const double age = (double)phase->step + (phase->stage == BSM_TRYING ? 16 : 0);
  const double aim = aimed_acceptance(block);
  set_step(seat, seat->step * exp((acceptance - aim) * (aim > 0.9 ? 4 : 2) / pow(age + 2, 0.6)));
  if (3 * phase->step >= phase->length - 1) {
    seat->log_steps += log(seat->step);
    seat->step_count++;
  }
}

static void add_row(const Block *block, Seat *seat, bsm_chain *chain, const bsm_phase *phase)
{
  const bsm_int size = block->density->size;
  const bsm_int stride = (phase->length + block->most_rows - 1) / block->most_rows;
  if (phase->step % stride != 0)
    return;
  const bsm_int row = (chain->index * block->most_rows + seat->rows++) * size;
  const bsm_point *here = &seat->walker->here;
  if (!is_hamiltonian(block))
    bsm_density_at(block->density, chain, here->x, here->gradient);
  bsm_copy(size, here->x, block->points + row);
  bsm_copy(size, here->gradient, block->gradients + row);
}

/* A divergence is laid to the coordinate that is furthest out. */
static void keep_account(const Block *block, Seat *seat, bsm_draw draw)
{
  const bsm_density *density = block->density;
  seat->account->moves++;
  seat->account->acceptances += draw.acceptance;
  if (!draw.divergent)
    return;
  bsm_int culprit = 0;
  double furthest = 0;
  for (bsm_int k = 0; k < density->part_count; k++)
    for (bsm_int j = density->parts[k].first, n = density->parts[k].count; n > 0; j++, n--) {
      const double out = (seat->walker->here.x[j] - block->centre[j]) / block->metric->scales[j];
      const double surprise = out * out - 2 * log((double)density->parts[k].count);
      culprit = surprise > furthest ? k : culprit;
      furthest = fmax(furthest, surprise);
    }
  seat->account->divergences++;
  seat->account->blame[culprit]++;
}

static void learn(const Block *block, Seat *seat, const bsm_phase *phase, bsm_draw draw)
{
  bsm_chain *chain = seat->walker->chain;
  if (phase->stage == BSM_KEEPING) {
    keep_account(block, seat, draw);
    return;
  }
  if (block->options.kernel != BSM_SLICE && !block->lengths)
    adapt_step(block, seat, phase, draw.acceptance);
  if (phase->stage == BSM_FITTING)
    add_row(block, seat, chain, phase);
  if (block->parabolas && 2 * phase->step >= phase->length - 2)
    bsm_parabolas_observe(block->parabolas, chain);
}

static void open_window(const Block *block, Seat *seat, const bsm_phase *phase)
{
  const bsm_kernel kernel = block->options.kernel;
  seat->walker->rotates =
      (kernel == BSM_HMC || kernel == BSM_NUTS) && phase->window > EARLY_WINDOWS;
  const bool searches = is_hamiltonian(block) && phase->stage != BSM_TRYING;
  set_step(seat, searches ? bsm_walker_find_step(seat->walker, block->step) : block->step);
  seat->log_steps = seat->step_count = seat->evaluations = 0;
  seat->rows = 0;
}

static void step(bsm_move *move, bsm_chain *chain, const bsm_phase *phase, bsm_draw *all)
{
  const Block *block = (const Block *)move;
  Seat *seat = block->seats[chain->index];
  const bool opening = phase->stage != BSM_KEEPING ? phase->step == 0 : seat->step == 0;
  bsm_density_enter(block->density, chain);
  const bool moved = opening || !seat->placed;
  if (moved)
    take_place(block, seat, chain);
  if (opening)
    open_window(block, seat, phase);
  const bsm_int before = chain->evaluations;
  const bsm_draw draw = make_transition(block, seat, phase);
  seat->evaluations += (double)(chain->evaluations - before);
  bsm_density_write(block->density, chain, seat->walker->here.x);
  if (phase->restores)
    bsm_density_restore(block->density, chain);
  learn(block, seat, phase, draw);
  bsm_density_leave(block->density, chain);

  all->acceptance = fmin(all->acceptance, draw.acceptance);
  all->depth = draw.depth > all->depth ? draw.depth : all->depth;
  all->divergent |= draw.divergent;
  if (block->options.whole)
    all->log_density = seat->walker->here.log_density;
  if (block->options.alone)
    all->repeated = draw.repeated && !phase->restores && seat->account->moves > 1;
}

/* Takes each chain's rows from their own mean, as the chains may be in different modes. */
static void centre_rows(bsm_int size, bsm_int count, const double *from, double *mean, double *to)
{
  bsm_clear(size, mean);
  for (bsm_int row = 0; row < count * size; row += size)
    for (bsm_int j = 0; j < size; j++)
      mean[j] += from[row + j] - from[j];
  for (bsm_int j = 0; j < size; j++)
    mean[j] = from[j] + mean[j] / (double)count;
  for (bsm_int row = 0; row < count * size; row += size)
    for (bsm_int j = 0; j < size; j++)
      to[row + j] = from[row + j] - mean[j];
}

static double fit_metric(Block *block, const bsm_phase *phase)
{
  const bsm_crew *crew = block->density->crew;
  const bsm_int size = block->density->size, rows = block->seats[0]->rows;
  const bool early = phase->window < EARLY_WINDOWS;
  if (rows < 4 || (block->options.mode && rows * crew->count < 3 * size))
    return 1;
  for (bsm_int c = 0; c < crew->count; c++) {
    const bsm_int from = c * block->most_rows * size, to = c * rows * size;
    centre_rows(size, rows, block->gradients + from, block->centre, block->gradients + to);
    centre_rows(size, rows, block->points + from, block->centre, block->points + to);
  }
  const bsm_history history = {rows * crew->count,
                               block->points,
                               block->gradients,
                               .diagonal = block->parabolas != NULL,
                               .ceiling = early ? 1e8 : 10,
                               .hastens = !early && block->options.kernel == BSM_HMC};
  return bsm_metric_fit(block->metric, block->density, history);
}

static void restandardise(Block *block, const bsm_phase *phase)
{
  const bsm_density *density = block->density;
  bsm_parabolas_adopt(block->parabolas);
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++)
    for (bsm_int j = 0; part->fields->precision && j < part->count; j++)
      block->metric->scales[part->first + j] = block->metric->fitted[part->first + j] = 1;
  if (phase->window + 1 >= PARABOLA_WINDOWS)
    block->parabolas = NULL;
}

static void pool_steps(Block *block)
{
  const bsm_int count = block->density->crew->count;
  double log_steps = 0, step_count = 0;
  for (bsm_int c = 0; c < count; c++) {
    log_steps += block->seats[c]->log_steps;
    step_count += block->seats[c]->step_count;
  }
  if (step_count > 0)
    block->step = exp(log_steps / step_count);
  for (bsm_int c = 0; c < count; c++) {
    block->seats[c]->step = block->step;
    block->seats[c]->placed = false;
  }
}

static double mean_evaluations(Block *block, const bsm_phase *phase)
{
  const bsm_int count = block->density->crew->count;
  double evaluations = 0;
  for (bsm_int c = 0; c < count; c++)
    evaluations += block->seats[c]->evaluations;
  return evaluations / (double)(count * phase->length);
}

static void describe(Block *block)
{
  static const char *const names[] = {[BSM_HMC] = "NUTS",
                                      [BSM_NUTS] = "NUTS",
                                      [BSM_CAREFUL_NUTS] = "NUTS in small steps",
                                      [BSM_WALK] = "random-walk Metropolis",
                                      [BSM_SLICE] = "slice sampling"};
  bsm_context *context = block->density->crew->context;
  const bsm_metric *metric = block->metric;
  const char *name = names[block->options.kernel];
  if (block->length > 0)
    name =
        bsm_format(context, "Hamiltonian trajectories of about %d steps", (int)ceil(block->length));
  block->move.description = bsm_format(
      context, "%s for %lld coordinate%s, with a %s metric", name, (long long)metric->size,
      metric->size == 1 ? "" : "s",
      metric->rank == 0 ? "diagonal" : (bsm_metric_is_dense(metric) ? "dense" : "low-rank"));
}

static bool adapt(bsm_move *move, const bsm_phase *phase)
{
  Block *block = (Block *)move;
  bool settled = true;
  pool_steps(block);
  block->tree_size = mean_evaluations(block, phase);
  if (phase->stage == BSM_FITTING) {
    settled = fit_metric(block, phase) < settled_change && !block->parabolas;
    if (block->parabolas)
      restandardise(block, phase);
  } else if (phase->stage == BSM_PACING && block->options.kernel == BSM_HMC) {
    /* NUTS goes about twice as far as a draw moves, so its mean bounds the lengths worth trying. */
    block->lengths = bsm_lengths_new(block->density, 2 + 1.2 * block->tree_size);
  } else if (block->lengths && phase->length * block->density->crew->count >= 32) {
    block->length = bsm_lengths_choose(block->lengths);
  }
  describe(block);
  return settled;
}

static size_t account_size(const Block *block)
{
  return sizeof(Account) + sizeof(double) * (size_t)block->density->part_count;
}

static void carry(bsm_move *move, bsm_chain *chain, bsm_parcel *parcel)
{
  const Block *block = (const Block *)move;
  Seat *seat = block->seats[chain->index];
  bsm_point *here = &seat->walker->here;
  const size_t size = sizeof(double) * (size_t)block->density->size;
  double placed = seat->placed;
  bsm_parcel_carry(parcel, &placed, sizeof placed);
  seat->placed = placed != 0;
  bsm_parcel_carry(parcel, &seat->step, sizeof seat->step);
  bsm_parcel_carry(parcel, here->x, size);
  bsm_parcel_carry(parcel, here->gradient, size);
  bsm_parcel_carry(parcel, &here->log_density, sizeof here->log_density);
  bsm_parcel_carry(parcel, seat->account, account_size(block));
}

/* The variables that took a good share of the blame; all of them, if there is none. */
static const char *name_culprits(const Block *block, double divergences)
{
  const bsm_density *density = block->density;
  bsm_int count = 0, *culprits = BSM_NEW(density->crew->context, bsm_int, density->part_count);
  for (bsm_int k = 0; k < density->part_count; k++) {
    double blame = 0;
    for (bsm_int c = 0; c < density->crew->count; c++)
      blame += block->seats[c]->account->blame[k];
    if (blame * (double)density->part_count >= divergences)
      culprits[count++] = density->parts[k].fields->variable;
  }
  return bsm_crew_names(density->crew, culprits, count);
}

static const char *find_fault(bsm_move *move)
{
  const Block *block = (const Block *)move;
  const bsm_crew *crew = block->density->crew;
  double moves = 0, divergences = 0;
  for (bsm_int c = 0; c < crew->count; c++) {
    const Account *account = block->seats[c]->account;
    moves += account->moves;
    divergences += account->divergences;
    if (account->moves >= 100 && account->acceptances < least_acceptance * account->moves)
      return bsm_format(crew->context, "a chain is frozen, and cannot move %s",
                        name_culprits(block, 0));
  }
  if (divergences < FEWEST_DIVERGENCES || divergences <= most_divergent * moves)
    return NULL;
  return bsm_format(crew->context,
                    "%d%% of its trajectories diverged, most often at extreme values of %s",
                    (int)ceil(100 * divergences / moves), name_culprits(block, divergences));
}

static Seat *new_seat(const Block *block, bsm_chain *chain)
{
  const bsm_crew *crew = block->density->crew;
  Seat *seat = bsm_crew_bytes(crew, sizeof *seat);
  seat->walker = bsm_walker_new(block->density, block->metric, chain);
  seat->account = bsm_crew_bytes(crew, account_size(block));
  if (is_hamiltonian(block))
    bsm_walker_add_tree(seat->walker);
  else
    bsm_walker_add_trials(seat->walker);
  return seat;
}

bsm_move *bsm_block_new(const bsm_density *density, bsm_block_options options)
{
  const bsm_crew *crew = density->crew;
  const bsm_int size = density->size, fitting = HISTORY_ROOM / (crew->count * size);
  const bsm_int rows = (bsm_int)fmin(MOST_ROWS, fmax(FEWEST_ROWS, (double)fitting));
  Block *block = BSM_NEW(crew->context, Block, 1);
  *block = (Block){.move = {NULL, step, adapt, carry, .find_fault = find_fault},
                   .density = density,
                   .options = options,
                   .metric = bsm_metric_new(density),
                   .parabolas = options.standardises ? bsm_parabolas_new(density) : NULL,
                   .step = options.kernel == BSM_WALK ? 1 / sqrt((double)size) : 0.5,
                   .most_rows = rows,
                   .points = bsm_crew_doubles(crew, crew->count * rows * size),
                   .gradients = bsm_crew_doubles(crew, crew->count * rows * size),
                   .centre = bsm_crew_doubles(crew, size),
                   .seats = BSM_NEW(crew->context, Seat *, crew->count)};
  if (options.mode)
    bsm_metric_from_factor(block->metric, crew, options.mode->factor);
  for (bsm_int c = 0; c < crew->count; c++)
    block->seats[c] = new_seat(block, crew->chains[c]);
  describe(block);
  return &block->move;
}
