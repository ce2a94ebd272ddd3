/* Searches one value at a time, among the posterior's own quantiles and then between them. Each
 * search evaluates only the terms of the loss that read that value. */
#include "answers/decide.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "algebra/substitute.h"
#include "answers/minimise.h"
#include "results/sort.h"
#include "rewrite/elements.h"
#include "runs/asked.h"

enum {
  QUANTILES = 64,
  FEW_QUANTILES = 8, /* for each of many values */
  MOST_WHOLE_MARKS = 1000,
  STARTS = 400,
  MOST_SWEEPS = 50,
  LARGEST_SIMPLEX = 16,
};

/* One term of the loss, which is summed over some places. */
typedef struct {
  Expr *value;
  Places places;
} Part;

/* One of the values that are guessed. */
typedef struct {
  double *marks;  /* where its search starts */
  double *starts; /* its value in some draws */
  Part *parts;    /* the terms that read it and no other */
  bool tied;      /* many draws have the same value */
} Coordinate;

typedef struct {
  Opened *run;
  Strips *strips;
  Decision decision;
  Coordinate *coordinates;
  Variable *guess;
  double *values; /* of `guess` */
  Part *whole;    /* the loss as one part */
  Part *shared;   /* the terms that read several values */
  ptrdiff_t moving;

  /* While the subjects are read. */
  bsm_series subject;
  bsm_sorted sorted;
  uint64_t *scratch;
} Search;

/* ---- What is guessed ---- */

static int ascending(const void *a, const void *b)
{
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Quantiles, every value of a discrete subject, and a few places beyond the draws. */
static double *marks_of(const Search *search, double sd, bool *tied)
{
  const double *sorted = search->sorted.values;
  const int64_t last = search->run->draws - 1;
  const int quantiles = search->subject.width > LARGEST_SIMPLEX ? FEW_QUANTILES : QUANTILES;
  double *marks = NULL, *distinct = NULL;
  for (int64_t k = 0; k <= last && arrlen(marks) <= MOST_WHOLE_MARKS; k++)
    if (k == 0 || sorted[k] != sorted[k - 1])
      arrput(marks, sorted[k]);
  *tied = arrlen(marks) <= MOST_WHOLE_MARKS && arrlen(marks) <= last / 10 + 1;
  if (!*tied)
    marks = NULL;
  for (int k = 0; k <= quantiles; k++)
    arrput(marks, sorted[k * last / quantiles]);
  const double reach = sd > 0 ? sd : fmax(1, fabs(sorted[0]));
  const double others[] = {sorted[0] - reach, sorted[last] + reach, 0, 1};
  memcpy(arraddnptr(marks, sizeof others / sizeof *others), others, sizeof others);
  qsort(marks, arrlenu(marks), sizeof *marks, ascending);
  each (mark, marks)
    if (mark == marks || *mark != mark[-1])
      arrput(distinct, *mark);
  return distinct;
}

static void add_coordinate(int64_t element, const double *values, void *context)
{
  Search *search = context;
  Opened *run = search->run;
  const char *name = format("%s", bsm_column_name(run->context, &search->subject, element));
  double ends[2], mean = 0, squares = 0;
  strip_math()->ends(strip_padded(run->draws), values, ends);
  if (isnan(ends[0]))
    bsm_fail(run->context, "estimate: %s is not a finite number in every draw", name);
  for (int64_t k = 0; k < run->draws; k++)
    mean += values[k] / (double)run->draws;
  for (int64_t k = 0; k < run->draws; k++)
    squares += (values[k] - mean) * (values[k] - mean);
  const double sd = ends[0] < ends[1] ? sqrt(squares / (double)run->draws) : 0;
  bsm_sort(values, run->draws, ends[0], ends[1], search->sorted, search->scratch);

  Coordinate coordinate = {0};
  coordinate.marks = marks_of(search, sd, &coordinate.tied);
  arrput(coordinate.starts, search->sorted.values[run->draws / 2]);
  arrput(coordinate.starts, mean);
  for (int k = 0; k < STARTS; k++)
    arrput(coordinate.starts, values[opened_spread(run, k, STARTS)]);
  arrput(search->coordinates, coordinate);
  arrput(search->decision.names, name);
  arrput(search->decision.spreads, sd);
}

/* The length of the text up to its first comma that is in no brackets or quotes. */
static int item_length(const char *text)
{
  int length = 0;
  bool quoted = false;
  for (int depth = 0; text[length] && (text[length] != ',' || depth > 0 || quoted); length++) {
    quoted ^= text[length] == '"';
    depth +=
        quoted ? 0 : (strchr("([", text[length]) != NULL) - (strchr(")]", text[length]) != NULL);
  }
  return length;
}

/* Returns the axes of the guess. It takes the labels of a single vector. */
static Axis *read_subjects(Search *search, const char *text)
{
  bsm_context *context = search->run->context;
  const int64_t draws = search->run->draws;
  search->sorted = (bsm_sorted){BSM_NEW(context, double, draws), BSM_NEW(context, uint32_t, draws)};
  search->scratch = BSM_NEW(context, uint64_t, 2 * draws);
  Axis *axes = NULL;
  for (const char *rest = text;; rest++) {
    const int length = item_length(rest);
    const bsm_span span = bsm_trim((bsm_span){rest, rest + length});
    const char *item = format("%.*s", (int)bsm_span_length(span), span.start);
    const Asked asked = asked_read(search->run, search->strips, "estimate", item, NULL);
    search->subject = (bsm_series){item, .shape = asked.shape, .width = asked.shape.count};
    strips_each(search->strips, asked.query->value, asked.places, add_coordinate, search);
    const bool alone = rest == text && !rest[length];
    if (alone && asked.shape.rank == 0)
      return NULL;
    rest += length;
    if (*rest)
      continue;
    Axis axis = {expr_number(1), expr_number((double)arrlen(search->coordinates)), NULL};
    if (alone && asked.shape.rank == 1 && expr_is(asked.query->axes[0]->lo, 1)) {
      axis.hi = asked.query->axes[0]->hi;
      axis.labels = asked.shape.axes[0].labels ? axis.hi->variable : NULL;
    }
    arrput(axes, axis);
    return axes;
  }
}

/* ---- The loss ---- */

/* Gives each of a term's places to the value that it reads there; false if it cannot. */
static bool share_out(Search *search, Part part)
{
  Expr **refs = refs_in(part.value, search->guess);
  if (arrlen(refs) != 1 || ref_is_bound_in(part.value, refs[0]))
    return false;
  each (at, refs[0]->args)
    if ((*at)->varies)
      return false;
  const ptrdiff_t width = arrlen(part.places.indices);
  for (int64_t k = 0; k < part.places.count; k++) {
    places_visit(search->run, part.places, k);
    const double *element = evaluate_address(search->run->environment, refs[0]);
    const Places one = {part.places.indices, width ? part.places.values + k * width : NULL, 1};
    if (element)
      arrput(search->coordinates[element - search->values].parts, ((Part){part.value, one}));
  }
  return true;
}

/* The one argument that reads the guess, or -1. */
static int only_reader(const Search *search, Expr *e)
{
  int reader = -1, count = 0;
  for (int k = 0; k < expr_arity(e); k++)
    if (expr_mentions(e->args[k], search->guess)) {
      reader = k;
      count++;
    }
  return count == 1 ? reader : -1;
}

static void split(Search *search, Expr *weight, Expr *e, Scope scope)
{
  if (!expr_mentions(e, search->guess))
    return;
  const int reader = only_reader(search, e);
  if (e->op == OP_ADD) {
    each (term, e->args)
      split(search, weight, *term, scope);
  } else if (e->op == OP_SUM && !expr_index(e->index)->varies) {
    Index *own = index_unique(e->index);
    split(search, weight, expr_substitute(e->args[0], e->index, expr_index(own)),
          scope_with_index(scope, own));
  } else if ((e->op == OP_MUL && reader >= 0) || (e->op == OP_DIV && reader == 0)) {
    Expr **others = expr_list(e->args, arrlenu(e->args));
    others[reader] = weight;
    split(search, expr_remake(e, others), e->args[reader], scope);
  } else {
    const Part part = {expr_mul(weight, e), places_of(search->run, scope)};
    if (!share_out(search, part))
      arrput(search->shared, part);
  }
}

static void read_loss(Search *search, const char *text)
{
  bsm_context *context = search->run->context;
  const Asked loss =
      asked_read(search->run, search->strips, "loss", text, variables_just(search->guess));
  if (loss.shape.rank > 0)
    bsm_fail(context, "loss: it must be one number, and this is an array; try 'sum(%s)'", text);
  if (!expr_mentions(loss.query->value, search->guess))
    bsm_fail(context, "loss: it must depend on `guess`, as in '(%s - guess%s)^2'",
             search->decision.names[0], search->guess->axes ? "[1]" : "");
  arrput(search->whole, ((Part){loss.query->value, loss.places}));
  split(search, expr_number(1), loss.query->value, NULL);
}

typedef struct {
  int64_t draws;
  double sums[STRIP_GRAIN];
} Total;

static void add_losses(int64_t place, const double *losses, void *context)
{
  (void)place;
  Total *total = context;
  int64_t k = 0;
  for (; k + STRIP_GRAIN <= total->draws; k += STRIP_GRAIN)
    for (int lane = 0; lane < STRIP_GRAIN; lane++)
      total->sums[lane] += losses[k + lane];
  for (; k < total->draws; k++)
    total->sums[0] += losses[k];
}

static double mean_of(Search *search, const Part *parts)
{
  Total total = {.draws = search->run->draws};
  environment_freeze_state(search->run->environment);
  each (part, parts)
    strips_each(search->strips, part->value, part->places, add_losses, &total);
  double sum = 0;
  for (int lane = 0; lane < STRIP_GRAIN; lane++)
    sum += total.sums[lane];
  return isnan(sum) ? INFINITY : sum / (double)total.draws;
}

static double loss_along(double x, void *context)
{
  Search *search = context;
  search->values[search->moving] = x;
  const double sum =
      mean_of(search, search->coordinates[search->moving].parts) + mean_of(search, search->shared);
  return isnan(sum) ? INFINITY : sum;
}

static double loss_at(const double *x, void *context)
{
  Search *search = context;
  memcpy(search->values, x, arrlenu(search->coordinates) * sizeof *x);
  return mean_of(search, search->whole);
}

/* ---- The search ---- */

static void take_start(Search *search, int start)
{
  for (ptrdiff_t k = 0; k < arrlen(search->coordinates); k++)
    search->decision.guess[k] = search->coordinates[k].starts[start];
}

/* A loss that asks for every value to be right is flat except near a draw. */
static void choose_start(Search *search)
{
  int best = 0;
  double least = INFINITY;
  for (int start = 0; start < (search->shared ? STARTS + 2 : 1); start++) {
    take_start(search, start);
    const double loss = loss_at(search->decision.guess, search);
    if (minimise_improves(loss, least)) {
      best = start;
      least = loss;
    }
  }
  take_start(search, best);
  search->decision.expected_loss = loss_at(search->decision.guess, search);
}

static double scale_of(const Search *search, ptrdiff_t k)
{
  const double spread = search->decision.spreads[k];
  return spread > 0 ? spread : fmax(fabs(search->decision.guess[k]), 1);
}

static void require_finite(const Search *search)
{
  if (!isfinite(search->decision.expected_loss))
    bsm_fail(search->run->context,
             "loss: it is infinite or not a number in some draws, for every guess that was tried");
}

static void sweep(Search *search)
{
  const double precision = arrlen(search->coordinates) > LARGEST_SIMPLEX ? 1e-4 : 1e-9;
  for (ptrdiff_t k = 0; k < arrlen(search->coordinates); k++) {
    double *x = &search->decision.guess[k];
    search->moving = k;
    const Spot start = {*x, loss_along(*x, search)};
    *x = search->values[k] = minimise_curve(loss_along, search, search->coordinates[k].marks, start,
                                            precision * scale_of(search, k))
                                 .x;
    if (!isinf(*x))
      continue;
    require_finite(search);
    bsm_fail(search->run->context,
             "loss: no guess is best, as the expected loss falls for ever while the guess for %s "
             "goes %s. Is it a gain, which needs a minus?",
             search->decision.names[k], *x < 0 ? "down" : "up");
  }
}

/* Single moves stall on a ridge, which a simplex can follow. */
static void improve(Search *search)
{
  Decision *decision = &search->decision;
  double *steps = NULL, first_gain = 0;
  for (ptrdiff_t k = 0; k < arrlen(search->coordinates); k++)
    arrput(steps, scale_of(search, k));
  for (int round = 0; round < MOST_SWEEPS; round++) {
    const double before = decision->expected_loss;
    sweep(search);
    if (search->shared && arrlen(steps) <= LARGEST_SIMPLEX)
      minimise_surface(loss_at, search, decision->guess, steps);
    decision->expected_loss = loss_at(decision->guess, search);
    const double gain = before - decision->expected_loss;
    first_gain = round == 0 && isfinite(gain) ? gain : first_gain;
    if (!search->shared || !minimise_improves(decision->expected_loss, before) ||
        gain < 1e-6 * first_gain)
      return;
  }
  decision->warning = "the search had not settled when it stopped, so a better guess may exist";
}

/* A guess means nothing if the loss is level around it, but for a dip from a draw or two. */
static void check_level(Search *search)
{
  for (ptrdiff_t k = 0; k < arrlen(search->coordinates) && !search->decision.warning; k++) {
    const Coordinate *coordinate = &search->coordinates[k];
    const double x = search->decision.guess[k], nudge = 1e-7 * scale_of(search, k);
    search->moving = k;
    const double far = loss_along(coordinate->marks[0] - nudge, search);
    bool level = far == loss_along(arrlast(coordinate->marks) + nudge, search) &&
                 far == loss_along(x + nudge, search) && far == loss_along(x - nudge, search);
    level &= loss_along(x, search) == far || !coordinate->tied;
    if (level)
      search->decision.warning =
          format("the expected loss hardly depends on the guess for %s, which is arbitrary. A "
                 "continuous value is never exactly right: allow a margin, as in 'abs(theta - "
                 "guess) > 0.1', or use the model's `map` command",
                 search->decision.names[k]);
  }
}

Decision decide(Opened *run, const char *subjects, const char *loss)
{
  Search search = {run, .strips = strips_new(run, run->draws)};
  search.guess = variable_new("guess", STORE_STATE, TYPE_REAL, read_subjects(&search, subjects));
  search.values = environment_bind(run->environment, search.guess, NULL)->values;
  search.decision.is_vector = search.guess->axes != NULL;
  arrsetlen(search.decision.guess, arrlenu(search.coordinates));
  read_loss(&search, loss);
  choose_start(&search);
  improve(&search);
  require_finite(&search);
  check_level(&search);
  return search.decision;
}
