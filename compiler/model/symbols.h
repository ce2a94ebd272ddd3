/* What the names of a model stand for. Private to the front end. */
#ifndef BSMC_SYMBOLS_H
#define BSMC_SYMBOLS_H

#include "model/model.h"
#include "model/region.h"
#include "syntax/ast.h"
#include "syntax/diagnostics.h"

typedef struct Symbol Symbol;
typedef struct Binding Binding;

typedef struct {
  Symbol *symbol;
  bool shape_only; /* as in size(x) */
} Mention;

/* One subscript of a left side: a single index, or a whole range, which is open until known. */
typedef struct {
  Expr *at;
  Axis range;
} Place;

/* A statement on its way from the syntax tree to the model. */
typedef struct Definition {
  const Node *node;
  const Node **clauses; /* the loops and conditions around it */
  Symbol *symbol;       /* on its left, or NULL */
  Mention *mentions;
  struct Definition *copied; /* it only copies this one's unknowns into a partly fixed array */

  Statement *statement;
  Binding *indices; /* these two are set once its plates are open */
  Place *places;
  Region region;
  Expr **inputs;    /* all that it reads besides its left side */
  Variable *labels; /* the set whose labels its value is */
  bool long_table;
  bool done, failed;
} Definition;

typedef enum { SYMBOL_DATA, SYMBOL_SIZE, SYMBOL_SET, SYMBOL_UNKNOWN, SYMBOL_NAMED } SymbolKind;

struct Symbol {
  int id;
  const char *name;
  Span span;
  SymbolKind kind;
  const Node *item, *type; /* of data */
  Mention *mentions;       /* of data: in its dimensions, bounds and default */
  Definition **definitions;
  Definition **observations;
  Variable *variable;
  Variable *labels;  /* the set whose labels its values are */
  Variable **quoted; /* of a set: the labels that the model names */
  Symbol *drawn;     /* of a partly fixed array: the unknown that holds its other elements */
  Symbol *whole;     /* of that unknown: the array */

  bool counts; /* it stands alone as a dimension or a bound of a range */
  bool reported;
  bool random;   /* it depends on an unknown */
  bool readable; /* its axes and type are settled, and its value too if it is seen through */
  bool sketched; /* its rank is known */
  bool finished, failed;
  bool misjudged, real; /* a recurrence that started whole, and turned out not to be */
};

/* A function or a distribution. */
typedef struct {
  const Node *node;
  bool trusted; /* it is the library's */
  Mention *mentions;
  enum { UNCHECKED, CHECKING, CHECKED } state;
} Routine;

typedef struct {
  const char *key;
  Routine *value;
} Routines;

typedef struct Names {
  struct {
    const char *key;
    Symbol *value;
  } * table;
  Symbol **symbols;
  Routines *functions, *distributions; /* the model's */
  Routines *library_functions, *library_distributions;
  Definition **definitions;
  const Node **updates;
} Names;

/* declare.c: enters every name of a model, and of the files that it includes; or NULL. */
Names *declare_model(Model *model, const Node *statements, Diagnostics *diag);
Symbol *declare_symbol(Names *names, const char *name, Span span, SymbolKind kind);
Symbol *names_symbol(Names *names, const char *name);
Routine *names_function(Names *names, const char *name, bool in_library);
Routine *names_distribution(Names *names, const char *name);

/* mentions.c: finds what each statement mentions, and reports the names that are not defined. */
void mentions_find(Names *names, Diagnostics *diag);
void mentions_check(Names *names, const Node *expression, Diagnostics *diag);
/* Reports an unknown name; `locals` are further candidates. */
void mentions_undefined(Names *names, const Node *name, const char **locals, Diagnostics *diag);

#endif
