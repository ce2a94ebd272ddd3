/* Turning syntax into scalar expressions. Private to the front end. */
#ifndef BSMC_READER_H
#define BSMC_READER_H

#include "model/symbols.h"
#include "syntax/load.h"

enum { RANK_LIMIT = 8, SHORT_TABLE = 16, EXPRESSION_DEPTH_LIMIT = 5000 };

/* What an expression stands for. An array's body is one element, in terms of its axes' holes. */
typedef struct {
  Axis *axes;
  Expr *body;

  /* Or it is a view of a variable's elements `at`, which no Use records until they are read. */
  Symbol *symbol;
  Expr **at;
  bool sliced;
  Span span;

  Variable *labels; /* the set whose places its values are */
  const Node *text; /* or it is a quoted label, whose set is not known yet */
} Value;

/* A name that is not the model's: an index, a parameter, or a line of a distribution. */
struct Binding {
  const char *name;
  Binding *outer;
  Value value;
  Axis axis;        /* of a size that a parameter's shape names: where it came from */
  const Node *line; /* a value that is worked out when first needed, */
  struct Context *context;
  bool busy;
};

/* What changes on the way into a plate, a branch or a call. */
typedef struct Context {
  Scope scope;
  Binding *locals;
  Span blame;           /* within the library: the call that led there */
  bool in_distribution; /* so the model's names are out of reach, and draws are allowed */
  bool unchecked;       /* indices here are known to be in range */
  bool in_generator;
  const Node *drawn_array; /* the call that draws a whole array, if any may, */
  const Axis *drawn_axes;  /* and that array's axes */
} Context;

/* After a fault, `failed` is set, values are meaningless, and further faults go unreported. */
typedef struct {
  Diagnostics *diag;
  Model *model;
  Names *names;
  Variable **made; /* inputs that have no symbol */
  Context here;
  Use *uses;
  Condition *shapes;
  bool failed, exhausted, saw_long_table;
  int steps, nesting;
  size_t first_size; /* of the session */
} Reader;

/* value.c */
bool reader_fail(Reader *r, Span span, const char *pattern, ...) DIAG_FORMAT(3);
void reader_start(Reader *r);        /* on a new statement */
const char *reader_quote(Span span); /* shortened, and safe in a Condition's message */
Span reader_place(const Reader *r, Span span);
Binding *reader_bind(Reader *r, const char *name, Value value);
Binding *reader_local(const Reader *r, const char *name);
/* Opens a loop, which is widened and guarded if its bounds depend on unknowns. */
Expr *reader_loop(Reader *r, const char *name, Expr *lo, Expr *hi);
Expr *reader_loop_over(Reader *r, const char *letters, Axis axis); /* named by a free letter */
Expr **reader_loops(Reader *r, const Axis *axes);
/* Folds `body` over the levels that were opened since the scope was `outer`. */
Expr *reader_fold(const Reader *r, Scope outer, Op op, Expr *body);
/* Adds to `conditions`, or fails at once if it can never hold. */
void reader_require(Reader *r, Condition **conditions, Condition condition);
void reader_agree(Reader *r, Axis a, Axis b, Span span);
Expr *reader_whole(Reader *r, Expr *e, Span span, const char *what);

Expr *axis_length(Axis axis);
Axis axis_from_one(Axis axis);
Expr *axis_move(Expr *index, Axis from, Axis to); /* to the same position on another axis */
Expr *axis_hole(const Axis *axes, int d);
Expr **axis_holes(const Axis *axes);
Axis *axes_part(const Axis *axes, ptrdiff_t from, ptrdiff_t to);

Value value_scalar(Expr *e);
Value value_none(void); /* what stands in for a value after a fault */
int value_rank(Value value);
const char *value_kind(int rank); /* "a number", "a vector" and so on */
/* `indices` may use the holes of `axes`, which the result has. */
Value value_pick(Value value, Expr **indices, Axis *axes);
Expr *value_at(Value value, Expr **indices);
Value value_on(Value value, Axis *axes); /* the same elements on axes as long */
/* Fixes its leading axes, at these indices of `axes`. */
Value value_row(Reader *r, Value value, const Axis *axes, Expr **indices, Span span);
/* Puts the arrays among `values` on the same axes, and returns them. */
Axis *value_align(Reader *r, Value *values, int count, Span span);
Expr *value_whole_array(Reader *r, Value value, Span span);
Expr *value_total(Reader *r, Value value);

/* access.c */
Value access_symbol(Reader *r, Symbol *symbol, Span span);
Value access_subscript(Reader *r, const Node *node);
Value access_read(Reader *r, Value value);
void access_record(Reader *r, Use use);
Expr *access_missing(Reader *r, Value view);
Expr *access_recorded(Expr *e); /* with every reading of observed data marked */
Value access_index(Reader *r, const Node *node, Variable *labels);
Axis access_range(Reader *r, const Node *range, Variable *labels);
Value access_label(Reader *r, Value value, Variable *labels);

/* expression.c */
Value expression_view(Reader *r, const Node *node); /* it may be unread, or a text */
Value expression_value(Reader *r, const Node *node);
Expr *expression_scalar(Reader *r, const Node *node, const char *what);
Value expression_local(Reader *r, Binding *binding);
Expr *expression_constant(const char *name);
Expr *expression_compare(NodeKind kind, Expr *a, Expr *b);
/* Opens a loop or a guard. For a loop, returns its axis. */
Axis expression_clause(Reader *r, const Node *clause, bool on_data);

/* arrays.c */
Value array_literal(Reader *r, const Node *node);
Value array_comprehension(Reader *r, const Node *node);

/* calls.c */
Value call_value(Reader *r, const Node *call);
/* Binds `name` to a value with the shape that a parameter declares, and its sizes too. */
void call_bind(Reader *r, const Node *shaped, const char *name, Value value, Span span);
const char *call_signature(const Node *routine);

/* builtins.c */
bool builtin_exists(const char *name);
const char **builtin_names(void);
Value builtin_call(Reader *r, const Node *call);
bool builtin_check_count(Reader *r, const Node *call, int least, int most);

/* matrices.c */
Value matrix_product(Reader *r, const Node *call);
Value matrix_transpose(Reader *r, const Node *call);
Value matrix_diagonal(Reader *r, const Node *call);
Value matrix_operation(Reader *r, const Node *call, Op op);

/* inputs.c */
Variable *input_variable(const char *name, Span span, Role role, Type type);
void input_declare(Reader *r, Symbol *symbol);
Expr *input_label(Reader *r, Variable *set, const Node *text);

/* statements.c */
void statement_open(Reader *r, Definition *definition); /* its plates and its left side */
void statement_read(Reader *r, Definition *definition);
/* The places of a left side that are ranges, with more of them if it needs `count`. */
Place **statement_ranges(Reader *r, Definition *definition, int count);
void statement_fill(Reader *r, Place *place, Axis axis, Span span);
Expr **statement_loops(Reader *r, Place **ranges, ptrdiff_t count);
Expr **statement_indices(const Definition *definition);

/* sample.c */
void sample_read(Reader *r, Definition *definition);
Type sample_type(Reader *r, const Symbol *symbol);

/* law.c */
bool law_check(const Node *distribution, Diagnostics *diag);

/* variables.c */
void variable_sketch(Reader *r, const Definition *definition); /* gives its variable a rank */
void variable_publish(Reader *r, Symbol *symbol); /* before all its statements are read */
void variable_finish(Reader *r, Symbol *symbol);

/* order.c */
void order_read_all(Reader *r);

/* schedule.c and predictions.c */
void schedule_model(Model *model, Diagnostics *diag);
void predictions_mark(Model *model);

#endif
