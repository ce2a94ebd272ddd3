/* Whole-number arithmetic, kept as a constant plus multiples of values so that offsets cancel. */
#ifndef BSMC_WHOLE_H
#define BSMC_WHOLE_H

#include "lower/values.h"

typedef struct {
  Value *value;
  int64_t times;
} Multiple;

typedef struct {
  int64_t constant;
  Multiple *multiples;
} Whole;

/* A whole number in each lane l: first + l * step + spread[l]. */
typedef struct {
  Whole first, step;
  Value *spread; /* a vector, or NULL */
} Places;

Whole whole_of(Value *value);
bool whole_is(Whole a, int64_t constant);
Whole whole_sum(Whole a, int64_t times, Whole b); /* a + times * b */
Whole whole_plus(Whole a, int64_t constant);
Whole whole_product(Whole a, Whole b);
Value *whole_value(Whole a);
Value *whole_compare(ValueKind kind, Whole a, Whole b);

bool places_uniform(Places a);
bool places_adjacent(Places a);
Places places_sum(Places a, Places b);
Places places_scaled(Places a, Whole factor);
Value *places_value(Places a); /* an int if they are uniform, else a vector */

#endif
