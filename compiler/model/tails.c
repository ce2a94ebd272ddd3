/* The probability of a tail or an interval, for truncation and censoring. */
#include <math.h>

#include "model/law.h"

static bool is_discrete(const Law *law)
{
  return law_type(law->declared) != TYPE_REAL;
}

static Expr *complement(Expr *log_probability)
{
  return log_probability ? expr_call2(FN_LOG_SUBTRACT, expr_number(0), log_probability) : NULL;
}

static Expr *summed(Reader *r, const Law *law, Expr *lo, Expr *hi)
{
  if (!is_discrete(law) || expr_is(lo, -INFINITY) || expr_is(hi, INFINITY))
    return NULL;
  const Scope outer = r->here.scope;
  Expr *x = reader_loop(r, "v", lo->whole ? lo : expr_call1(FN_CEIL, lo),
                        hi->whole ? hi : expr_call1(FN_FLOOR, hi));
  Expr *sum =
      reader_fold(r, outer, OP_LOG_SUM_EXP, law_scalar(r, law, "log_density", value_scalar(x)));
  r->here.scope = outer;
  return sum;
}

/* The tail that the distribution states, or else a sum of its terms; for x inside the support. */
static Expr *stated(Reader *r, const Law *law, Expr *x, bool above)
{
  Expr *tail = law_scalar(r, law, above ? "log_ccdf" : "log_cdf", value_scalar(x));
  if (tail || law_line(law, above ? "log_cdf" : "log_ccdf"))
    return tail;
  const Axis support = law->support;
  return above ? summed(r, law, expr_plus(x, 1), support.hi) : summed(r, law, support.lo, x);
}

/* Whether a <= b, where either may turn out to be infinite. */
static Expr *at_most(Expr *a, Expr *b)
{
  if (expr_is(a, -INFINITY) || expr_is(b, INFINITY) || a == b)
    return expr_number(1);
  return expr_less_equal(a, b);
}

static Expr *tail(Reader *r, const Law *law, Expr *x, bool above)
{
  const Axis support = law->support;
  Expr *before = at_most(x, is_discrete(law) ? expr_plus(support.lo, -1) : support.lo);
  Expr *after = at_most(support.hi, x);
  const bool checked = r->here.unchecked;
  r->here.unchecked = true;
  Expr *inside = stated(r, law, x, above);
  if (!inside)
    inside = complement(stated(r, law, x, !above));
  r->here.unchecked = checked;
  Expr *none = expr_number(-INFINITY), *all = expr_number(0);
  return inside ? expr_select(before, above ? all : none,
                              expr_select(after, above ? none : all, inside))
                : NULL;
}

Expr *tail_below(Reader *r, const Law *law, Expr *x)
{
  return tail(r, law, x, false);
}

Expr *tail_above(Reader *r, const Law *law, Expr *x)
{
  return tail(r, law, x, true);
}

Expr *tail_between(Reader *r, const Law *law, Axis range)
{
  Expr *lo = range.lo, *hi = range.hi;
  if (is_discrete(law)) {
    lo = expr_plus(lo->whole ? lo : expr_call1(FN_CEIL, lo), -1);
    hi = hi->whole ? hi : expr_call1(FN_FLOOR, hi);
  }
  Expr *below_lo = tail_below(r, law, lo), *below_hi = tail_below(r, law, hi);
  if (!below_lo || expr_is(below_lo, -INFINITY))
    return below_hi;
  Expr *above_lo = tail_above(r, law, lo), *above_hi = tail_above(r, law, hi);
  if (expr_is(above_hi, -INFINITY))
    return above_lo;
  /* The smaller tail keeps its digits. */
  return expr_select(expr_less(below_lo, expr_number(-M_LN2)),
                     expr_call2(FN_LOG_SUBTRACT, below_hi, below_lo),
                     expr_call2(FN_LOG_SUBTRACT, above_lo, above_hi));
}
