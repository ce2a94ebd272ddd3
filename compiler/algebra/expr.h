/* Expressions: a hash-consed graph of scalars with symbolic indices, sums and conditions.
 *
 * Equal structure means equal pointers. Constructors fold constants and drop identities, and
 * never reassociate; simplify.h has the normal form. */
#ifndef BSMC_EXPR_H
#define BSMC_EXPR_H

#include <stdint.h>

#include "algebra/functions.h"
#include "algebra/variable.h"

/* An integer that runs from lo to hi, inclusive; the range may be empty. Indices are interned by
 * name, primes and bounds, so two plates written alike share theirs. */
typedef struct {
  int id;
  const char *name;
  int primes; /* tells apart indices that are otherwise alike */
  Expr *lo, *hi;
} Index;

typedef enum {
  OP_NUMBER,
  OP_INDEX,
  OP_REF, /* variable[args], in the model's own index ranges */
  OP_ADD, /* of any number of arguments */
  OP_MUL, /* of any number of arguments */
  OP_DIV,
  OP_POW, /* sqrt(x) is x^0.5 */

  /* Conditions count as 0 or 1, and are false of NaN. */
  OP_LESS,
  OP_LESS_EQUAL,
  OP_EQUAL,
  OP_NOT,
  OP_AND,    /* evaluates its second argument only if the first holds */
  OP_OR,     /* evaluates its second argument only if the first fails */
  OP_SELECT, /* evaluates only the branch that it takes */

  OP_CALL,
  OP_DRAW, /* symbol(rng, args): random, and distinct from every other draw */

  /* Binders: args[0] over `index`. */
  OP_SUM,
  OP_PRODUCT,
  OP_MINIMUM,
  OP_MAXIMUM,
  OP_LOG_SUM_EXP,
  OP_PICK,  /* the index at which the running sum of exp(args[0]) passes args[1] of its total */
  OP_ARRAY, /* a whole vector, whose index starts at 1; a matrix is an array of arrays */

  /* Whole arrays made from whole arrays. They are NaN where the operation fails. */
  OP_CHOLESKY,         /* the lower factor, with zeros above the diagonal */
  OP_INVERSE,          /* of any square matrix */
  OP_SOLVE,            /* L^-1 v, for lower triangular L = args[0] and v = args[1] */
  OP_SOLVE_TRANSPOSED, /* L^-T v */

  /* Scalars made from whole arrays. */
  OP_ELEMENT,     /* args[0][args[1], ...], from 1 */
  OP_LOG_DET,     /* of a positive definite matrix */
  OP_MAHALANOBIS, /* r' C^-1 r, for r = args[0] and positive definite C = args[1] */

  /* Marks; each has the value of its argument. */
  OP_HELD,     /* no gradient flows through it */
  OP_RECORDED, /* reads data as they were loaded, never as imputed or simulated */
  OP_GIVEN,    /* reads an element of data that may be imputed, but is never simulated */

  /* Only as arguments of runtime calls. */
  OP_ADDRESS, /* of the element args[0] */
  OP_TEXT,    /* the string `symbol` */
} Op;

struct Expr {
  int id; /* in order of making, so arguments come before what uses them */
  Op op;
  double number; /* a draw's serial number, too */
  Index *index;
  Variable *variable;
  Function function;
  const char *symbol;
  Expr **args;

  /* Derived when the node is made. */
  Index **free; /* by id; those of a free index's bounds are free too */
  bool varies;  /* reads something other than Data */
  bool random;  /* holds a draw */
  bool whole;   /* every value is a whole number */
  int depth;
  uint64_t reads; /* a Bloom filter of variables, behind expr_mentions */

  const char *label; /* a name that the model gave this value, for printers to use */
};

Index *index_new(const char *name, Expr *lo, Expr *hi);
/* An index over the same range that is free in none of the `count` expressions; NULLs are skipped.
 */
Index *index_apart(Index *like, Expr *const *avoid, int count);
/* An index over the same range that nothing made so far uses. */
Index *index_unique(Index *like);
Expr *index_count(const Index *index); /* never negative */

/* An stb_ds array of the expressions given. */
#define EXPRS(...)                                                                                 \
  expr_list((Expr *const[]){__VA_ARGS__}, sizeof((Expr *const[]){__VA_ARGS__}) / sizeof(Expr *))
Expr **expr_list(Expr *const *items, size_t count);

Expr *expr_number(double value);
Expr *expr_index(Index *index);
Expr *expr_ref(Variable *variable, Expr **indices);
Expr *expr_add(Expr *a, Expr *b);
Expr *expr_sub(Expr *a, Expr *b); /* a + -1 * b */
Expr *expr_neg(Expr *a);
Expr *expr_mul(Expr *a, Expr *b);
Expr *expr_div(Expr *a, Expr *b);
Expr *expr_pow(Expr *base, Expr *exponent);
Expr *expr_plus(Expr *a, double constant);
Expr *expr_scaled(double constant, Expr *a);
Expr *expr_power(Expr *base, double exponent);
Expr *expr_less(Expr *a, Expr *b);
Expr *expr_less_equal(Expr *a, Expr *b);
Expr *expr_equal(Expr *a, Expr *b);
Expr *expr_not(Expr *a); /* any value but 0 counts as true, here and below */
Expr *expr_and(Expr *a, Expr *b);
Expr *expr_or(Expr *a, Expr *b);
Expr *expr_select(Expr *condition, Expr *then, Expr *otherwise);
Expr *expr_call(Function function, Expr **args);
Expr *expr_call1(Function function, Expr *a);
Expr *expr_call2(Function function, Expr *a, Expr *b);
Expr *expr_draw(const char *symbol, Expr **args);
Expr *expr_text(const char *text);
Expr *expr_reduce(Op op, Index *index, Expr *body); /* any binder but OP_PICK */
Expr *expr_sum(Index *index, Expr *body);
Expr *expr_pick(Index *index, Expr *log_weight, Expr *uniform);
/* Any op that has only arguments. An element of an OP_ARRAY is its body. */
Expr *expr_make(Op op, Expr **args);
/* `like` with other arguments; a binder keeps its index. */
Expr *expr_remake(const Expr *like, Expr **args);

int expr_arity(const Expr *e);
bool expr_is(const Expr *e, double value);
/* The element that `e` tests with missing(), or NULL. */
Expr *expr_tested_for_gap(const Expr *e);
bool expr_is_infinite(const Expr *e); /* the number inf or -inf */
bool expr_is_binder(const Expr *e);
bool expr_is_condition(const Expr *e); /* always 0 or 1 */
bool expr_has_index(const Expr *e, const Index *index);
bool expr_mentions(Expr *e, const Variable *variable);
/* The variables that it reads, in order of first use, those in binders' bounds included. */
Variable **expr_variables(Expr *e);
/* The number of rows of a whole array. */
Expr *expr_rows(const Expr *array);

#endif
