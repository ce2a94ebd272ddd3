/* Draws, checks and reviews, as `sample` does, but with nothing to print or save. */
#include "questions/trace.h"

#include "base/context.h"

#include <math.h>
#include <string.h>

enum { SHORTEST = 24, MOST_DRAWS_FOR_ONE = 400, MOST_NUMBERS = 1 << 26, MOST_CHECKED = 256 };
static const double agreeing_rhat = 1.05, split_rhat = 1.2;
/* An ensemble's many walkers give a large ESS while each is short, and then R-hat is mostly noise.
 */
static const double many_chains = 32, rhat_of_many = 1.15;

bsm_mixing bsm_mixing_of_any(bsm_chains chains, double *values)
{
  const bsm_int count = chains.chains * chains.length;
  const double origin = values[0];
  double reach = 0;
  for (bsm_int k = 0; k < count; k++)
    reach = fmax(reach, fabs(values[k] - origin));
  if (reach == 0 || !isfinite(reach))
    return (bsm_mixing){NAN, NAN};
  for (bsm_int k = 0; k < count; k++)
    values[k] = (values[k] - origin) / reach;
  return bsm_mixing_of(chains, values);
}

typedef struct {
  const bsm_trace *trace;
  bsm_int first, end;
} Stretch;

static void advance_chain(void *shared, bsm_int chain)
{
  const Stretch *stretch = shared;
  const bsm_trace *trace = stretch->trace;
  for (bsm_int d = stretch->first; d < stretch->end; d++) {
    bsm_sampler_advance(trace->sampler, (int)chain);
    trace->read(trace->shared, chain, bsm_sampler_state(trace->sampler, (int)chain),
                bsm_trace_row(trace, d, chain));
  }
}

static void draw_until(bsm_trace *trace, bsm_int length)
{
  const bsm_int row_size = trace->chains * trace->width;
  const size_t old_size = sizeof(double) * (size_t)(trace->length * row_size);
  double *rows = bsm_allocate(trace->context, (double)(length * row_size));
  if (old_size > 0) {
    memcpy(rows, trace->rows, old_size);
    bsm_release(trace->rows, old_size);
  }
  trace->rows = rows;
  const bool together = strcmp(bsm_sampler_describe(trace->sampler).method, "ensemble") == 0;
  while (trace->length < length) {
    Stretch stretch = {trace, trace->length, together ? trace->length + 1 : length};
    bsm_sampler_step(trace->sampler);
    bsm_pool_run(together ? NULL : trace->pool, trace->chains, advance_chain, &stretch);
    trace->length = stretch.end;
  }
}

/* Of many columns it checks the first, where a model's slowest unknowns tend to be, the last, and
 * an even spread of the rest. */
static void diagnose(bsm_trace *trace)
{
  const bsm_int length = trace->length, stride = 1 + trace->width / MOST_CHECKED;
  const bsm_chains halves = {
      2 * trace->chains, length / 2,
      bsm_allocate(trace->context, (double)bsm_mixing_room(2 * trace->chains, length / 2))};
  double *values = bsm_allocate(trace->context, (double)(trace->chains * length));
  trace->ess = (double)(trace->chains * length);
  trace->rhat = 1;
  for (bsm_int column = 0; column < trace->width; column++) {
    if (column >= MOST_CHECKED / 8 && (trace->width - 1 - column) % stride != 0)
      continue;
    for (bsm_int c = 0; c < trace->chains; c++)
      for (bsm_int d = 0; d < length; d++)
        values[c * length + d] = bsm_trace_row(trace, d, c)[column];
    const bsm_mixing mixing = bsm_mixing_of_any(halves, values);
    trace->ess = fmin(trace->ess, mixing.ess);
    trace->rhat = fmax(trace->rhat, mixing.rhat);
  }
}

static void warm_up(bsm_trace *trace)
{
  if (bsm_sampler_warm_up(trace->sampler, bsm_context_error(trace->context)) == BSM_FAILED)
    bsm_abandon(trace->context);
}

static double next_length(const bsm_trace *trace, double ess)
{
  if (trace->length == 0)
    return 1.3 * ess / fmax(bsm_sampler_describe(trace->sampler).ess_per_draw, 0.05) /
           (double)trace->chains;
  return (double)trace->length * fmin(4, fmax(1.5, 1.2 * ess / trace->ess));
}

/* False if the sampler has given up its method, and the draws with it. */
static bool review(bsm_trace *trace, bool last)
{
  bsm_error message;
  message.text[0] = '\0';
  const bsm_verdict verdict = bsm_sampler_review(
      trace->sampler, &(bsm_progress){trace->length, trace->ess, trace->rhat, NULL, last},
      &message);
  if (verdict == BSM_FAILED)
    bsm_fail(trace->context, "%s", message.text);
  if (verdict == BSM_START_AGAIN)
    trace->length = 0;
  trace->doubt = verdict == BSM_UNTRUSTED ? bsm_format(trace->context, "%s", message.text)
                 : verdict == BSM_GO_ON && last && trace->rhat > split_rhat ? "the chains disagree"
                                                                            : NULL;
  return verdict != BSM_START_AGAIN;
}

bool bsm_trace_is_sound(bsm_trace *trace)
{
  return review(trace, true) && !trace->doubt;
}

void bsm_trace_extend(bsm_trace *trace, double ess)
{
  const double chains = (double)trace->chains;
  const double longest = fmax(SHORTEST, fmin(fmax(MOST_DRAWS_FOR_ONE * ess / chains, 1000),
                                             MOST_NUMBERS / chains / (double)(trace->width + 1)));
  const double rhat = chains < many_chains ? agreeing_rhat : rhat_of_many;
  for (;;) {
    if (trace->length == 0)
      warm_up(trace);
    const double length =
        fmax(fmax(SHORTEST, (double)trace->length), fmin(next_length(trace, ess), longest));
    draw_until(trace, 2 * (bsm_int)ceil(length / 2));
    diagnose(trace);
    const bool last = (trace->ess >= ess && trace->rhat < rhat) || length >= longest;
    if (review(trace, last) && (last || trace->doubt))
      return;
  }
}
