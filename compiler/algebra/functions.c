/* The table of scalar primitives. */
#include "algebra/functions.h"

#include "bsm_math.h"

static const struct {
  const char *name, *symbol;
  int arity;
  union {
    double (*of1)(double);
    double (*of2)(double, double);
    double (*of3)(double, double, double);
  };
} TABLE[FN_COUNT] = {
#define X(constant, name, arity, symbol) {name, #symbol, arity, {.of##arity = (symbol)}},
    FUNCTIONS(X)
#undef X
};

const char *function_name(Function function)
{
  return TABLE[function].name;
}

const char *function_symbol(Function function)
{
  return TABLE[function].symbol;
}

bool function_is_costly(Function function)
{
  return function != FN_ABS && function != FN_MIN && function != FN_MAX && function != FN_IS_NAN &&
         function != FN_TIMES;
}

int function_arity(Function function)
{
  return TABLE[function].arity;
}

double function_apply(Function function, const double *arguments)
{
  switch (TABLE[function].arity) {
  case 1: return TABLE[function].of1(arguments[0]);
  case 2: return TABLE[function].of2(arguments[0], arguments[1]);
  default: return TABLE[function].of3(arguments[0], arguments[1], arguments[2]);
  }
}
