/* Priors come from their densities where they depend on no unknown, and otherwise from draws. */
#include "report/densities.h"

#include <stdio.h>
#include <string.h>

#include "math/family.h"
#include "model/density.h"
#include "rewrite/joint.h"
#include "runs/points.h"
#include "runs/simulate.h"

enum { CURVE_POINTS = 90, PRIOR_DRAWS = 4000, FEWEST_PRIOR_DRAWS = 300, LARGEST_ARRAY = 100000 };

static double *grid_of(Bins bins, bool whole)
{
  const int count = whole ? bins.count : CURVE_POINTS;
  double *grid = NULL;
  for (int k = 0; k < count; k++) {
    const double x = bins.lo + (k + 0.5) * bins.width * bins.count / count;
    arrput(grid, whole ? floor(x) : x);
  }
  return grid;
}

/* The reverse of bsm_family_text. */
static bool read_family(const char *text, bsm_family *family)
{
  static const char *const NAMES[] = {[BSM_NO_FAMILY] = "Uniform(",
                                      [BSM_NORMAL] = "Normal(",
                                      [BSM_GAMMA] = "Gamma(",
                                      [BSM_INVERSE_GAMMA] = "InverseGamma(",
                                      [BSM_BETA] = "Beta("};
  for (bsm_int kind = 0; kind < (bsm_int)(sizeof NAMES / sizeof *NAMES); kind++) {
    bsm_family read = {kind, .lo = -INFINITY, .hi = INFINITY};
    if (strncmp(text, NAMES[kind], strlen(NAMES[kind])) != 0 ||
        sscanf(text + strlen(NAMES[kind]), "%lf, %lf) in [%lf, %lf]", &read.first, &read.second,
               &read.lo, &read.hi) < 2)
      continue;
    *family = kind == BSM_NO_FAMILY ? (bsm_family){BSM_NORMAL, 0, INFINITY, read.first, read.second}
                                    : read;
    return true;
  }
  return false;
}

Curve densities_exact(const Report *report, const Shown *shown, Bins bins)
{
  const bsm_words lines = report->run->saved->record.posterior;
  const char *start = format("%s ~ ", shown->name);
  for (size_t k = 0; k < lines.count; k++) {
    bsm_family family;
    if (strncmp(lines.items[k], start, strlen(start)) != 0 ||
        !read_family(lines.items[k] + strlen(start), &family))
      continue;
    Curve curve = {grid_of(bins, false), NULL};
    each (x, curve.x)
      arrput(curve.y, bins.width * exp(bsm_family_log_density(&family, *x)));
    return curve;
  }
  return (Curve){0};
}

static bool is_fixed(const Opened *run, const Variable *variable)
{
  const bsm_words fixed = run->saved->record.choices.fix;
  const size_t length = strlen(variable->name);
  for (size_t k = 0; k < fixed.count; k++)
    if (strcspn(fixed.items[k], " [=") == length &&
        strncmp(fixed.items[k], variable->name, length) == 0)
      return true;
  return false;
}

/* Adds the unknowns that must be drawn to give these variables their prior. It is false if one is
 * held in part. */
static bool add_lineage(const Opened *run, Variable **variables, Variable ***drawn)
{
  Variable **lineage = simulate_ancestors(variables);
  each (variable, variables)
    if ((*variable)->role == ROLE_UNKNOWN)
      arrput(lineage, *variable);
  each (variable, lineage) {
    if (is_fixed(run, *variable) && variable_rank(*variable) > 0)
      return false;
    if (!is_fixed(run, *variable) && !variables_have(*drawn, *variable))
      arrput(*drawn, *variable);
  }
  return true;
}

static bool reads_unknowns(const Statement *statement)
{
  Variable **parents = simulate_parents(statement);
  each (parent, parents)
    if ((*parent)->storage == STORE_STATE)
      return true;
  return false;
}

/* The scalar statement that defines an element and reads no unknown, with its indices set; or NULL.
 */
static const Statement *find_root(Opened *run, const Variable *variable, int64_t element)
{
  each (statement, variable->declaration->statements) {
    if ((*statement)->event || reads_unknowns(*statement))
      continue;
    const Points points = points_of(run, *statement, LARGEST_ARRAY);
    for (int64_t k = 0; k < points.count; k++)
      if (points_element(run, &points, k) == element)
        return *statement;
  }
  return NULL;
}

static Curve root_curve(Opened *run, const Statement *statement, Bins bins)
{
  const Branch *branch = density_branch(run->environment, statement);
  if (!branch || (!branch->normalised && !branch->needs_constant))
    return (Curve){0};
  Curve curve = {grid_of(bins, statement->target->whole), NULL};
  each (x, curve.x)
    arrput(curve.y, bins.width * exp(simulate_log_density(run, statement, *x)));
  return curve;
}

/* A histogram, smoothed unless its values are whole. */
static Curve drawn_curve(const double *draws, Bins bins, bool whole)
{
  if (arrlen(draws) < FEWEST_PRIOR_DRAWS || arrlen(sample_sorted(draws)) < arrlen(draws) / 2)
    return (Curve){0};
  const double *shares = bins_shares(bins, draws);
  Extent heights = EXTENT_EMPTY;
  each (share, shares)
    extent_hold(&heights, *share);
  /* Full bins need little smoothing, and it would flatten a sharp peak. */
  const double reach = fmin(2.5, 20 / sqrt(heights.hi * (double)arrlen(draws)));
  Curve curve = {0};
  for (int bin = 0; bin < bins.count; bin++) {
    double sum = 0, weights = 0;
    for (int other = 0; other < bins.count; other++) {
      const double weight = whole ? other == bin : exp(-pow((other - bin) / reach, 2) / 2);
      sum += weight * shares[other];
      weights += weight;
    }
    arrput(curve.x, bins.lo + (bin + 0.5) * bins.width);
    arrput(curve.y, sum / weights);
  }
  return curve;
}

/* A shown value whose prior comes from draws. */
typedef struct {
  ptrdiff_t number;
  const Array *array; /* of an unknown, */
  int64_t element;
  Expr *formula; /* or of a named value */
  double *draws;
} Drawn;

static bool is_allowed(Opened *run)
{
  each (statement, run->model->statements)
    if ((*statement)->kind == STATEMENT_REQUIRE &&
        density_of_statement(run->environment, *statement) != 0)
      return false;
  return true;
}

static void draw_priors(Report *report, Variable **variables, Drawn *wanted)
{
  Opened *run = report->run;
  const int64_t start = environment_work(run->environment);
  int64_t elements = 0;
  each (variable, variables)
    elements += environment_array(run->environment, *variable)->count;
  for (int tries = 0, made = 0; elements < LARGEST_ARRAY / 50 && made < PRIOR_DRAWS &&
                                tries < 10 * PRIOR_DRAWS && report_affords(report, start, tries);
       tries++) {
    simulate_variables(run, variables);
    if (!is_allowed(run))
      continue;
    made++;
    each (one, wanted)
      arrput(one->draws, one->formula ? evaluate(run->environment, one->formula)
                                      : one->array->values[one->element]);
  }
}

static bool can_be_drawn(const Opened *run, const Variable *variable, Drawn *drawn)
{
  Statement **statements = variable->declaration->statements;
  if (variable->role == ROLE_UNKNOWN)
    drawn->array = environment_array(run->environment, variable);
  else if (variable_rank(variable) == 0 && arrlen(statements) == 1 && !statements[0]->scope &&
           statements[0]->kind == STATEMENT_DEFINE)
    drawn->formula = statements[0]->value;
  return drawn->array || drawn->formula;
}

Curve *densities_prior(Report *report, const Bins *bins)
{
  Opened *run = report->run;
  Curve *curves = session_alloc(arrlenu(report->shown) * sizeof *curves);
  Variable **required = NULL, **variables = NULL;
  bool drawable = true;
  each (statement, run->model->statements)
    if ((*statement)->kind == STATEMENT_REQUIRE) {
      drawable &= add_lineage(run, simulate_parents(*statement), &required);
      add_lineage(run, simulate_parents(*statement), &variables);
    }
  Drawn *wanted = NULL;
  for (ptrdiff_t k = 0; k < arrlen(report->shown); k++) {
    const Shown *shown = &report->shown[k];
    Variable *variable = opened_variable(run, shown->series->name), **alone = NULL;
    if (!variable || variable->declaration->observed || variable->role == ROLE_INPUT)
      continue;
    Drawn drawn = {k, .element = bsm_series_element(shown->series, shown->column)};
    const Statement *root = variable->role == ROLE_UNKNOWN && !variables_have(required, variable)
                                ? find_root(run, variable, drawn.element)
                                : NULL;
    arrput(alone, variable);
    if (root)
      curves[k] = root_curve(run, root, bins[k]);
    else if (drawable && can_be_drawn(run, variable, &drawn) && add_lineage(run, alone, &variables))
      arrput(wanted, drawn);
  }
  if (wanted)
    draw_priors(report, variables, wanted);
  each (one, wanted)
    curves[one->number] =
        drawn_curve(one->draws, bins[one->number], report->shown[one->number].whole);
  opened_set_draw(run, 0);
  return curves;
}
