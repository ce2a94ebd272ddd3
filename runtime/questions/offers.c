/* Proposals from named families or a box, from the prior, and from a fitted mixture. */
#include "questions/offers.h"

#include "base/number.h"
#include "base/text.h"
#include "bsm_math.h"
#include "math/dense.h"
#include "questions/prior.h"

/* ---- Families ---- */

typedef enum { UNIFORM, NORMAL, CAUCHY, EXPONENTIAL, GAMMA, BETA, KINDS } Kind;
static const char *const kind_names[] = {"Uniform",     "Normal", "Cauchy",
                                         "Exponential", "Gamma",  "Beta"};

typedef struct {
  Kind kind;
  double a, b;
} Family;

static double draw_from(Family f, bsm_rng *rng)
{
  switch (f.kind) {
  case UNIFORM: return f.a + (f.b - f.a) * bsm_rng_uniform(rng);
  case NORMAL: return f.a + f.b * bsm_rng_normal(rng);
  case CAUCHY: return f.a + f.b * tan(M_PI * (bsm_rng_uniform(rng) - 0.5));
  case EXPONENTIAL: return bsm_standard_exponential_draw(rng) / f.a;
  case GAMMA: return bsm_gamma_draw(rng, f.a, f.b);
  default: return bsm_beta_draw(rng, f.a, f.b);
  }
}

/* Up to a constant. */
static double log_density_of(Family f, double x)
{
  const double z = (x - f.a) / f.b;
  switch (f.kind) {
  case UNIFORM: return f.a <= x && x <= f.b ? 0 : -INFINITY;
  case NORMAL: return -z * z / 2;
  case CAUCHY: return -log1p(z * z);
  case EXPONENTIAL: return x >= 0 ? -f.a * x : -INFINITY;
  case GAMMA: return x > 0 ? (f.a - 1) * log(x) - f.b * x : -INFINITY;
  default: return x > 0 && x < 1 ? (f.a - 1) * log(x) + (f.b - 1) * log1p(-x) : -INFINITY;
  }
}

static bool is_proper(Family f)
{
  if (!isfinite(f.b - f.a))
    return false;
  if (f.kind == UNIFORM)
    return f.a < f.b;
  return f.b > 0 && (f.a > 0 || f.kind == NORMAL || f.kind == CAUCHY);
}

/* Reads a number and the mark after it; NULL if they are not there. */
static const char *read_argument(const char *text, char mark, double *value)
{
  if (text)
    text = bsm_number_scan(text + strspn(text, " "), text + strlen(text), '.', value);
  if (text)
    text += strspn(text, " ");
  return text && *text == mark ? text + 1 : NULL;
}

static bool read_family(const char *text, Family *family)
{
  const char *rest = strchr(text, '(');
  if (!rest)
    return false;
  *family = (Family){UNIFORM, 0, 1};
  while (family->kind < KINDS &&
         !bsm_span_is(bsm_trim((bsm_span){text, rest}), kind_names[family->kind]))
    family->kind++;
  rest = read_argument(rest + 1, family->kind == EXPONENTIAL ? ')' : ',', &family->a);
  if (family->kind != EXPONENTIAL)
    rest = read_argument(rest, ')', &family->b);
  return family->kind < KINDS && rest && !*rest && is_proper(*family);
}

/* ---- Offers of values ---- */

typedef struct {
  bsm_offer offer;
  const bsm_crew *crew;
  bsm_slots slots;
  double **rooms; /* for two points, for each chain */
  bsm_prior prior;
  const bsm_density *general;
  Family *families; /* of each slot */
} Values;

static void read_values(const bsm_offer *offer, bsm_chain *chain, double *x)
{
  bsm_slots_get(&((const Values *)offer)->slots, chain->state, x);
}

static Values *new_values(const bsm_crew *crew, const bsm_int *variables, bsm_int count)
{
  Values *self = BSM_NEW(crew->context, Values, 1);
  self->crew = crew;
  self->slots = bsm_slots_of(crew, variables, count);
  self->offer =
      (bsm_offer){.size = self->slots.count, .slots = self->slots.items, .read = read_values};
  self->rooms = BSM_NEW(crew->context, double *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++)
    self->rooms[c] = bsm_crew_doubles(crew, 2 * self->slots.count);
  return self;
}

static void draw_elements(const bsm_offer *offer, bsm_chain *chain, double *strip)
{
  const Values *self = (const Values *)offer;
  for (bsm_int k = 0; k < offer->size * BSM_STRIP; k++)
    strip[k] = draw_from(self->families[k / BSM_STRIP], &chain->rng);
}

/* The log density of these values, with the discrete unknowns summed out. */
static double score_elements(const Values *self, bsm_chain *chain, const double *x)
{
  double *raw = self->rooms[chain->index] + self->offer.size;
  if (!bsm_slots_put(&self->slots, chain->state, x))
    return -INFINITY;
  bsm_density_read(self->general, chain, raw);
  if (!isfinite(bsm_dot(self->offer.size, raw, raw)))
    return -INFINITY;
  double *use_jacobian = bsm_field_values(chain->state, self->crew->plan->use_jacobian, 0);
  *use_jacobian = 0;
  const double log_density = bsm_density_at(self->general, chain, raw, NULL);
  *use_jacobian = 1;
  return log_density;
}

static void weigh_elements(const bsm_offer *offer, bsm_chain *chain, const double *strip,
                           double *log_weights)
{
  const Values *self = (const Values *)offer;
  double *x = self->rooms[chain->index];
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_strip_get(offer->size, strip, p, x);
    log_weights[p] = score_elements(self, chain, x);
    for (bsm_int k = 0; k < offer->size && log_weights[p] > -INFINITY; k++)
      log_weights[p] -= log_density_of(self->families[k], x[k]);
  }
}

static void write_elements(const bsm_offer *offer, bsm_chain *chain, const double *x)
{
  const Values *self = (const Values *)offer;
  score_elements(self, chain, x);
  bsm_density_restore(self->general, chain);
}

static void name_family(Values *self, const char *text)
{
  bsm_context *context = self->crew->context;
  const char *mark = strpbrk(text, "=~");
  Family family;
  if (!mark || !read_family(mark + 1, &family))
    bsm_fail(
        context,
        "--proposal %s: expected box, prior or fitted alone, or NAME= and one of Uniform(lo, "
        "hi), Normal(mean, sd), Cauchy(location, scale), Exponential(rate), Gamma(shape, rate) "
        "and Beta(a, b), with numbers that make it proper",
        text);
  bool found = false;
  for (bsm_int k = 0; k < self->slots.count; k++) {
    const char *name = self->crew->model->variables[self->slots.items[k].variable].name;
    if (bsm_span_is(bsm_trim((bsm_span){text, mark}), name)) {
      self->families[k] = family;
      found = true;
    }
  }
  if (!found)
    bsm_fail(context, "--proposal %s: no real unknown of that name is to be sampled", text);
}

bsm_offer *bsm_offer_by_element(bsm_survey *survey, const char **reason)
{
  const bsm_crew *crew = survey->density->crew;
  const bsm_density *general = bsm_density_new(crew, crew->plan->general);
  bsm_int *variables = BSM_NEW(crew->context, bsm_int, general->part_count);
  for (bsm_int k = 0; k < general->part_count; k++)
    variables[k] = general->parts[k].fields->variable;
  Values *self = new_values(crew, variables, general->part_count);
  *reason =
      "it needs real unknowns, no simplex or matrix, and no discrete one that is not summed out";
  if (general->size == 0 || general->leftover_count > 0 || self->slots.count != general->size)
    return NULL;
  self->general = general;
  self->families = BSM_NEW(crew->context, Family, general->size);
  for (bsm_int k = 0; k < general->size; k++)
    self->families[k] =
        (Family){UNIFORM, self->slots.items[k].bounds.lo, self->slots.items[k].bounds.hi};
  const bsm_words named = survey->settings->proposal;
  self->offer.name = "a uniform box";
  for (size_t i = 0; i < named.count && (named.count > 1 || strcmp(named.items[i], "box") != 0);
       i++) {
    name_family(self, named.items[i]);
    self->offer.name =
        i ? bsm_format(crew->context, "%s, %s", self->offer.name, named.items[i]) : named.items[i];
  }
  for (bsm_int k = 0; k < general->size; k++) {
    if (is_proper(self->families[k]))
      continue;
    const char *name = crew->model->variables[self->slots.items[k].variable].name;
    *reason =
        bsm_format(crew->context,
                   "%s has no fixed bounds; name a proposal, as in '%s=Cauchy(0, 1)'", name, name);
    return NULL;
  }
  self->offer.draw = draw_elements;
  self->offer.weigh = weigh_elements;
  self->offer.write = write_elements;
  return &self->offer;
}

static void draw_prior(const bsm_offer *offer, bsm_chain *chain, double *strip)
{
  const Values *self = (const Values *)offer;
  double *x = self->rooms[chain->index];
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_prior_draw(&self->prior, chain);
    read_values(offer, chain, x);
    bsm_strip_put(offer->size, strip, p, x);
  }
}

static void weigh_prior(const bsm_offer *offer, bsm_chain *chain, const double *strip,
                        double *log_weights)
{
  const Values *self = (const Values *)offer;
  double *x = self->rooms[chain->index];
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_strip_get(offer->size, strip, p, x);
    log_weights[p] = bsm_slots_put(&self->slots, chain->state, x)
                         ? bsm_log_likelihood(self->crew->instance, chain->state)
                         : -INFINITY;
  }
}

static void write_prior(const bsm_offer *offer, bsm_chain *chain, const double *x)
{
  bsm_slots_put(&((const Values *)offer)->slots, chain->state, x);
}

bsm_offer *bsm_offer_prior(bsm_survey *survey, const char **reason)
{
  const bsm_crew *crew = survey->density->crew;
  bsm_int unsuited = bsm_find_undrawable(crew);
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (crew->instance->shapes[crew->sampled[k]].held > 0)
      unsuited = crew->sampled[k];
  if (unsuited >= 0) {
    *reason = bsm_format(crew->context, "%s cannot be drawn from its prior",
                         crew->model->variables[unsuited].name);
    return NULL;
  }
  Values *self = new_values(crew, crew->sampled, crew->sampled_count);
  self->prior = bsm_prior_of(crew);
  *reason = "the model reads an outcome before it can be drawn";
  if (!bsm_prior_is_ordered(&self->prior, crew->chains[0]))
    return NULL;
  self->offer.name = "the prior";
  self->offer.draw = draw_prior;
  self->offer.weigh = weigh_prior;
  self->offer.write = write_prior;
  return &self->offer;
}

/* ---- An offer of coordinates ---- */

static const double covering_share = 0.15;

typedef struct {
  bsm_offer offer;
  const bsm_density *density;
  const bsm_mode *mode;
  const bsm_proposal *proposal;
  double **rooms; /* for two strips, for each chain */
} Fitted;

static void draw_fitted(const bsm_offer *offer, bsm_chain *chain, double *strip)
{
  const Fitted *self = (const Fitted *)offer;
  double densities[BSM_STRIP];
  bsm_proposal_draw(self->proposal, &chain->rng, self->rooms[chain->index], strip, densities);
}

static void weigh_fitted(const bsm_offer *offer, bsm_chain *chain, const double *strip,
                         double *log_weights)
{
  const Fitted *self = (const Fitted *)offer;
  double *bent = self->rooms[chain->index], slopes[BSM_STRIP], densities[BSM_STRIP];
  bsm_copy(offer->size * BSM_STRIP, strip, bent);
  bsm_fill(BSM_STRIP, 1, slopes);
  bsm_proposal_bend(self->proposal, bent, slopes);
  bsm_proposal_density(self->proposal, bent, bent + offer->size * BSM_STRIP, densities);
  bsm_density_of_strip(self->density, chain, strip, log_weights);
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    log_weights[p] = fmax(-INFINITY, log_weights[p] + log(slopes[p] / densities[p]));
}

static void read_fitted(const bsm_offer *offer, bsm_chain *chain, double *x)
{
  bsm_density_read(((const Fitted *)offer)->density, chain, x);
}

static void write_fitted(const bsm_offer *offer, bsm_chain *chain, const double *x)
{
  const bsm_density *density = ((const Fitted *)offer)->density;
  bsm_density_write(density, chain, x);
  bsm_density_restore(density, chain);
}

/* With a new component at x, which reaches halfway back to the main mode. */
static const bsm_offer *cover_fitted(const bsm_offer *offer, const double *x)
{
  const Fitted *self = (const Fitted *)offer;
  const bsm_int size = offer->size;
  const double *peak = self->mode->peak.x, *factor = self->mode->factor;
  bsm_proposal *proposal = bsm_proposal_clone(self->proposal);
  double *shape = bsm_crew_doubles(proposal->crew, size * size);
  for (bsm_int i = 0; i < size; i++)
    for (bsm_int j = 0; j <= i; j++)
      shape[i * size + j] = (x[i] - peak[i]) * (x[j] - peak[j]) / 4 +
                            2 * bsm_dot(j + 1, factor + i * size, factor + j * size);
  if (!bsm_cholesky_in_place(size, shape) ||
      !bsm_proposal_cover(proposal, x, shape, covering_share))
    return NULL;
  Fitted *wider = BSM_NEW(proposal->crew->context, Fitted, 1);
  *wider = *self;
  wider->proposal = proposal;
  return &wider->offer;
}

bsm_offer *bsm_offer_fitted(bsm_survey *survey, const char **reason)
{
  const bsm_crew *crew = survey->density->crew;
  *reason = "it needs a few real unknowns with proper modes, and every discrete one summed out";
  if (!survey->modes || survey->modes->crowded || survey->modes->list->flat)
    return NULL;
  const bsm_engine *engine = bsm_independence_new(survey, 2, reason);
  if (!engine && !bsm_mode_is_usable(survey->modes->list))
    return NULL;
  Fitted *self = BSM_NEW(crew->context, Fitted, 1);
  *self = (Fitted){{"a fitted mixture of Student-t densities", survey->density->size, NULL,
                    draw_fitted, weigh_fitted, read_fitted, write_fitted, cover_fitted},
                   survey->density,
                   survey->modes->list,
                   engine ? bsm_independence_proposal(engine) : bsm_proposal_new(survey->modes),
                   BSM_NEW(crew->context, double *, crew->count)};
  for (bsm_int c = 0; c < crew->count; c++)
    self->rooms[c] = bsm_crew_doubles(crew, 2 * self->offer.size * BSM_STRIP);
  return &self->offer;
}
