/* Chooses ticks, and the digits of their labels. */
#include "report/scale.h"

#include <stdlib.h>
#include <string.h>

#include "base/session.h"

/* Wider ranges would overflow. */
static const double LARGEST = 1e300;

void extent_hold(Extent *extent, double value)
{
  if (isfinite(value))
    *extent = (Extent){fmin(extent->lo, value), fmax(extent->hi, value)};
}

Extent extent_padded(Extent extent, double share)
{
  if (!(extent.lo <= extent.hi))
    return (Extent){0, 1};
  const double lo = fmin(fmax(extent.lo, -LARGEST), LARGEST);
  const double hi = fmin(fmax(extent.hi, -LARGEST), LARGEST);
  const double size = fmax(fabs(lo), fabs(hi));
  if (size < 1 / LARGEST)
    return (Extent){-1, 1};
  const double margin = lo == hi ? size / 10 : fmax(share * (hi - lo), 1e-14 * size - (hi - lo));
  return (Extent){lo - margin, hi + margin};
}

/* "-1.5e-07" as "−1.5e−7". */
static const char *typeset(const char *number)
{
  const char *sign = *number == '-' ? "−" : "", *digits = number + (*number == '-');
  const char *e = strchr(digits, 'e');
  if (!e)
    return format("%s%s", sign, digits);
  const long power = strtol(e + 1, NULL, 10);
  return format("%s%.*se%s%ld", sign, (int)(e - digits), digits, power < 0 ? "−" : "", labs(power));
}

const char *scale_number(double value)
{
  return typeset(format(fabs(value) >= 999 && fabs(value) < 1e7 ? "%.0f" : "%.3g", value));
}

const char *scale_fixed(double value, int decimals)
{
  return typeset(format("%.*f", decimals, fabs(value) < pow(10, -decimals) / 2 ? 0 : value));
}

/* `last` is the power of ten of the step's digit, and `first` that of the largest tick's first. */
static const char *tick_label(double value, int first, int last)
{
  if (value == 0)
    return "0";
  if ((first >= 6 && last >= 4) || first < -3)
    return typeset(format("%.*g", first - last + 1, value));
  return scale_fixed(value, last < 0 ? -last : 0);
}

Tick *scale_ticks(Extent extent, int most, bool whole)
{
  static const int DIGITS[] = {1, 2, 5};
  extent = extent_padded(extent, 0);
  int last = (int)floor(log10((extent.hi - extent.lo) / most)) - 1;
  last = whole && last < 0 ? 0 : last;
  double step = 0, from = 0, to = 0;
  for (int k = 0;; k++) {
    const double wider = DIGITS[k % 3] * pow(10, last + (k > 0 && k % 3 == 0));
    const double first = ceil(extent.lo / wider - 1e-9), final = floor(extent.hi / wider + 1e-9);
    if (k > 0 && final < first)
      break;
    last += k > 0 && k % 3 == 0;
    step = wider, from = first, to = final;
    if (to - from < most)
      break;
  }
  const int first = (int)floor(log10(fmax(1, fmax(fabs(from), fabs(to))) * step) + 1e-9);
  Tick *ticks = NULL;
  for (int k = 0; k <= to - from && k < most; k++)
    arrput(ticks, ((Tick){(from + k) * step, tick_label((from + k) * step, first, last)}));
  return ticks;
}
