/* What the parts of the importer share. Nodes are of BUGS unless they are said to be translated. */
#ifndef BSMC_IMPORTER_H
#define BSMC_IMPORTER_H

#include "import/bugs.h"
#include "import/import.h"

/* What the data say of a name. */
typedef struct {
  int rank;
  bsm_int extents[BSM_MAX_RANK];
  double *values; /* row-major, with NaN where missing; none if they are not known */
} Given;

typedef struct Term Term;

/* One statement with `~` or `<-`. */
typedef struct Relation {
  const Node *node;
  const Node **loops; /* outermost first */
  Term *target;
  Term **inputs;
  bool in_data_block;
  const struct Relation *censor; /* the dinterval or dround that says where its gaps lie */
  bool censors;                  /* it is another's censor */
  const struct Relation *sorted; /* it sorts that one's exchangeable draws, and takes its place */
} Relation;

/* One name of the model. */
struct Term {
  const char *name, *spelling; /* in BUGS, and in .bsm */
  const char *input;           /* the spelling of its data, if statements define its gaps */
  const Node *first;           /* mention */
  const Node *declaration;     /* after `var`, or NULL */
  const Given *given;          /* or NULL */
  Relation **relations;
  Term **readers;             /* the targets of the statements that read its value */
  Term **sizes[BSM_MAX_RANK]; /* the upper ends of the ranges that run along each axis */
  int rank;                   /* -1 until it is known */
  bool mentioned;             /* by something other than `var` */
  bool drawn, defined;        /* it has a `~`; a `<-` */
  bool random;                /* it may depend on an unknown */
  bool counts;                /* it goes into an index, or a discrete distribution gives it */
  bool fractional;            /* it may not be a whole number */
  bool measured;              /* it is the length of some data */
};

typedef struct {
  Diagnostics *diag;
  const BugsFile *file;
  struct {
    const char *key;
    Term *value;
  } * terms; /* in order of first mention */
  struct {
    const char *key;
    bool value;
  } * taken; /* names of the model and of the data, and the spellings given out */
  struct {
    const Node *key;
    Term *value;
  } * meanings; /* of each NODE_NAME that is not an index */
  struct {
    const Node *key;
    const Node *value;
  } * loops; /* of each NODE_NAME that is */
  struct {
    const char *key;
    const char *value;
  } * spellings;
  Relation **relations; /* in the order written */
  bool for_winbugs;     /* to judge by its data */
} Importer;

/* ---- survey.c ---- */

void survey_model(Importer *im);
/* The term that `x` or `x[i]` is of; NULL for an index, or any other node. */
Term *survey_term(Importer *im, const Node *node);
/* A .bsm name like `name`, which nothing else has. */
const char *survey_fresh_name(Importer *im, const char *name);
/* The same spelling at each call. */
const char *survey_spelling(Importer *im, const char *name);
/* Of a `~`: the call of its distribution. */
const Node *survey_law(const Relation *relation);

/* ---- given.c ---- */

/* Notes what the data give. False after an error. */
bool given_read(Importer *im, const bsm_sources *data);
bool given_any(const Given *given, bool (*test)(double));
bool given_has_gaps(const Given *given);

/* ---- traits.c ---- */

/* Settles each term's rank, and whether it is random, counts, or is fractional. */
void traits_settle(Importer *im);
int traits_rank(Importer *im, const Node *node);
bool traits_random(Importer *im, const Node *node);
bool traits_whole(Importer *im, const Node *node);

/* ---- vocabulary.c ---- */

enum { RANK_OF_ARGUMENTS = -1 };
typedef enum { REAL_VALUED, WHOLE_VALUED, AS_ARGUMENTS } Wholeness;

/* A function or a distribution of BUGS. */
typedef struct {
  const char *names; /* between spaces */
  int count;         /* of arguments; -1 for any number */
  const char *bsm;   /* a template; NULL if it needs more than one */
  int rank;
  Wholeness wholeness;
  const char *quantile; /* a template, in which the probability follows the parameters */
} Word;

/* Each gives NULL for a name that it does not know. */
const Word *vocabulary_function(const char *name);
const Word *vocabulary_distribution(const char *name);
const char *vocabulary_inverse_link(const char *name);
/* Reports a name that cannot be translated; `kind` is "function" or "distribution". */
void vocabulary_refuse(const Node *call, const char *kind, Diagnostics *diag);

/* ---- template.c ---- */

/* A template is .bsm in which a, b, c... stand for translated nodes. */
#define FILL(text, ...) template_expression(text, (Node *const[]){__VA_ARGS__})
Node *template_expression(const char *text, Node *const *holes);
/* Appends statements to a translated list, as if they stood at `span`. */
#define WRITE(list, span, text, ...) template_write(list, span, text, (Node *const[]){__VA_ARGS__})
void template_write(Node *list, Span span, const char *text, Node *const *holes);
Node *template_name(const char *name);

/* ---- expression.c: each gives a translated node ---- */

Node *import_expression(Importer *im, const Node *node);
/* A subscript, or what a loop runs over: a range stays one. */
Node *import_subscript(Importer *im, const Node *node);
Node *import_left_side(Importer *im, const Node *node);
Node *import_distribution(Importer *im, const Node *call);
bool import_check_count(Importer *im, const Node *call, int count);

/* ---- relation.c ---- */

/* The translated statements of both blocks. */
Node *relations_import(Importer *im);

/* ---- bounds.c ---- */

/* Whether the distribution is a function of its arguments, as dinterval is. */
bool bounds_is_observable(const Node *call);
void bounds_find_censors(Importer *im);
/* Appends a `~` with its T(,), I(,) or censor. */
void bounds_write_sample(Importer *im, const Relation *relation, Node *list);
void bounds_write_observable(Importer *im, const Relation *relation, Node *list);

/* ---- declare.c ---- */

/* Decides which names are data, and reports those that nothing gives. */
void declare_find_data(Importer *im, bool has_files);
/* Translated lists: the `data` lines, and the `report` lines. */
Node *declare_inputs(Importer *im);
Node *declare_reports(Importer *im, const char **wanted);

/* ---- print.c ---- */

/* The text of a translated expression, or of one of BUGS, on one line. */
const char *print_node(const Node *node);
Source *print_model(const BugsFile *file, const Node *inputs, const Node *statements,
                    const Node *reports);

#endif
