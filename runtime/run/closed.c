/* Closed posteriors: their families as text, and their exact summaries. */
#include "math/family.h"
#include "questions/normal.h"
#include "results/table.h"
#include "run/run.h"

#include <inttypes.h>
#include <math.h>

/* A joint normal takes a gradient for each coordinate, and a dense factor. */
enum { MOST_JOINT = 300 };
static const double most_joint_cost = 1e10;

typedef struct {
  const char **items;
  size_t count;
} Lines;

/* Four numbers for each element of one variable, as an update's `parameters` writes them. */
typedef struct {
  bsm_int family;
  const double *parameters;
} Margins;

static bsm_family family_at(Margins margins, bsm_int element)
{
  const double *p = margins.parameters + 4 * element;
  return (bsm_family){margins.family == BSM_DIRICHLET ? BSM_BETA : margins.family, p[0], p[1], p[2],
                      p[3]};
}

/* A cut Normal with no precision may still slope, which its parameters cannot say; and a simplex of
 * one element has no Beta margin. */
static bool is_stated(const bsm_series *series, Margins margins)
{
  for (bsm_int element = 0; element < series->shape.count; element++) {
    const bsm_family family = family_at(margins, element);
    if (bsm_element_exists(&series->shape, element) &&
        (family.kind == BSM_NORMAL ? isinf(family.first)
                                   : family.kind == BSM_BETA && family.second == 0))
      return false;
  }
  return true;
}

static void summarise(bsm_series *series, Margins margins)
{
  series->exact = true;
  for (bsm_int column = 0; column < series->width; column++) {
    if (!bsm_column_exists(series, column))
      continue;
    const bsm_family family = family_at(margins, bsm_series_element(series, column));
    bsm_summary *summary = &series->summaries[column];
    summary->mean = bsm_family_mean(&family);
    summary->sd = bsm_family_sd(&family);
    summary->lower = bsm_family_quantile(&family, 0.025);
    summary->median = bsm_family_quantile(&family, 0.5);
    summary->upper = bsm_family_quantile(&family, 0.975);
    summary->mcse = 0;
  }
}

static void add_line(bsm_context *context, Lines *lines, const char *line)
{
  *BSM_APPEND(context, lines->items, lines->count) = line;
}

static const char *dirichlet_line(bsm_context *context, const bsm_series *series, Margins margins)
{
  const char *alphas = "";
  for (bsm_int k = 0; k < series->width; k++)
    alphas = bsm_format(context, "%s%s%.12g", alphas, k ? ", " : "", family_at(margins, k).first);
  return bsm_format(context, "%s ~ Dirichlet([%s])", series->name, alphas);
}

static void state_families(bsm_context *context, const bsm_series *series, Margins margins,
                           Lines *lines)
{
  const bsm_excerpt excerpt = bsm_excerpt_of(series);
  if (margins.family == BSM_DIRICHLET && series->shape.rank == 1 && excerpt.left_out == 0) {
    add_line(context, lines, dirichlet_line(context, series, margins));
    return;
  }
  if (margins.family == BSM_DIRICHLET)
    add_line(context, lines,
             bsm_format(context, "%s is Dirichlet, with these margins:", series->name));
  for (bsm_int k = 0; k < excerpt.count; k++) {
    if (k == excerpt.gap_at)
      add_line(context, lines, bsm_format(context, "... %" PRId64 " more", excerpt.left_out));
    const bsm_int column = excerpt.columns[k];
    const bsm_family family = family_at(margins, bsm_series_element(series, column));
    char text[BSM_FAMILY_TEXT_SIZE];
    bsm_family_text(&family, text);
    add_line(context, lines,
             bsm_format(context, "%s ~ %s", bsm_column_name(context, series, column), text));
  }
}

static Margins margins_by_update(const bsm_crew *crew, bsm_int variable)
{
  for (bsm_int u = 0; u < crew->plan->update_count; u++) {
    const bsm_update *update = &crew->plan->updates[u];
    if (update->family == BSM_NO_FAMILY || !update->parameters || update->variable_count != 1 ||
        update->variables[0] != variable)
      continue;
    double *parameters = bsm_crew_doubles(crew, 4 * crew->instance->shapes[variable].count);
    update->parameters(crew->data, crew->chains[0]->state, parameters);
    return (Margins){update->family, parameters};
  }
  return (Margins){BSM_NO_FAMILY, NULL};
}

/* The whole posterior as one normal, if some of it is a Gaussian block. */
typedef struct {
  const bsm_density *density;
  bsm_normal normal;
} Joint;

static Joint joint_normal(const bsm_crew *crew)
{
  bool has_block = false;
  for (bsm_int u = 0; u < crew->plan->update_count; u++)
    has_block |= crew->plan->updates[u].gaussian != 0;
  if (!has_block)
    return (Joint){0};
  const bsm_density *density = bsm_density_new(crew, crew->plan->general);
  const bsm_normal normal =
      bsm_normal_of(density, (bsm_int)fmin(MOST_JOINT, most_joint_cost / density->cost));
  return (Joint){isfinite(normal.log_mass) ? density : NULL, normal};
}

/* With no bounds and no unknown scales, each element that exists is its own coordinate. */
static Margins margins_by_joint(Joint joint, bsm_int variable)
{
  for (bsm_int k = 0; joint.density && k < joint.density->part_count; k++) {
    const bsm_part *part = &joint.density->parts[k];
    if (part->fields->variable != variable || part->fields->precision)
      continue;
    const bsm_shape *shape = &joint.density->crew->instance->shapes[variable];
    double *parameters = bsm_crew_doubles(joint.density->crew, 4 * shape->count);
    bsm_int existing = 0;
    for (bsm_int e = 0; e < shape->count; e++) {
      const bsm_int j = part->first + existing;
      if (bsm_element_exists(shape, e) && existing++ < part->count)
        bsm_copy(4, (double[]){joint.normal.means[j], joint.normal.sds[j], -INFINITY, INFINITY},
                 parameters + 4 * e);
    }
    if (existing == part->count)
      return (Margins){BSM_NORMAL, parameters};
  }
  return (Margins){BSM_NO_FAMILY, NULL};
}

bsm_words bsm_close_posterior(bsm_context *context, const bsm_instance *instance,
                              bsm_results *results)
{
  if (!instance->model->plan->closed || !instance->complete || instance->holds ||
      instance->prior_only)
    return (bsm_words){0};
  const bsm_crew *crew = bsm_crew_new(context, instance, 1, 0);
  const Joint joint = joint_normal(crew);
  Lines lines = {0};
  if (joint.density)
    add_line(context, &lines, "The posterior is multivariate Normal, with these margins:");
  for (bsm_series *series = results->series; series < results->series + results->series_count;
       series++) {
    const bsm_int variable = bsm_find_variable(instance->model, series->name);
    Margins margins = margins_by_update(crew, variable);
    margins = margins.parameters ? margins : margins_by_joint(joint, variable);
    if (!margins.parameters || !is_stated(series, margins))
      continue;
    summarise(series, margins);
    state_families(context, series, margins, &lines);
  }
  return (bsm_words){lines.items, lines.count};
}
