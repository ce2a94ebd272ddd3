/* Ranges of values, and round ticks for them. */
#ifndef BSMC_SCALE_H
#define BSMC_SCALE_H

#include <math.h>
#include <stdbool.h>

typedef struct {
  double lo, hi;
} Extent;

#define EXTENT_EMPTY ((Extent){INFINITY, -INFINITY})

/* Stretches it to hold `value`, if that is finite. */
void extent_hold(Extent *extent, double value);
/* With this share of its width added at each end. It has some width, whatever it was given. */
Extent extent_padded(Extent extent, double share);

typedef struct {
  double value;
  const char *label;
} Tick;

/* An stb_ds array of at most `most` multiples of 1, 2 or 5 times a power of ten, whose labels all
 * differ. There is at least one, unless they are to be `whole` and no whole number is in range. */
Tick *scale_ticks(Extent extent, int most, bool whole);
/* With a true minus sign: to three significant digits, and to so many decimals. */
const char *scale_number(double value);
const char *scale_fixed(double value, int decimals);

#endif
