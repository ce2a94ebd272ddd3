/* Kernels: the typed form that printers spell out. Every choice has been made, names included.
 *
 * Operands of one operation have one type; conversions are explicit. What vectors do beyond
 * arithmetic is a call to a function of bsm_lanes.h. */
#ifndef BSMC_IR_H
#define BSMC_IR_H

#include <stdint.h>

#include "algebra/variable.h"

typedef enum {
  IR_VOID,
  IR_BOOL,
  IR_INT,    /* bsm_int */
  IR_REAL,   /* double */
  IR_MASK,   /* bsm_mask */
  IR_VECTOR, /* bsm_vec */
  IR_LOGS,   /* bsm_logs */
  IR_POINTER,
} IrType;

typedef struct {
  const char *name;
  IrType type;
  const char *pointee; /* in C, of a pointer */
  bool changes;        /* after its declaration */
  bool temporary;      /* its value may be written out at its only use instead */
  int reads;
} Local;

typedef struct {
  const char *name, *comment;
  IrType type;
  const char *pointee;
  int64_t offset;     /* in bytes */
  Variable *variable; /* that it holds */
} Field;

typedef enum {
  VALUE_CONSTANT, /* `integer` for a bool or an int, else `real` */
  VALUE_LANES,    /* BSM_LANES */
  VALUE_TEXT,     /* a pointer to the string `symbol` */
  VALUE_FUNCTION, /* a pointer to the function `symbol` */

  /* Places, which can also be assigned to. */
  VALUE_LOCAL,
  VALUE_FIELD,   /* of the struct that args[0] points to */
  VALUE_ELEMENT, /* args[0][args[1]], in an array of its own type */

  VALUE_ADDRESS, /* of the place args[0] */
  VALUE_CONVERT, /* a bool or an int to a real, a bool or a real to an int, or a real to a vector */
  VALUE_NEGATE,
  VALUE_ADD,
  VALUE_SUBTRACT,
  VALUE_MULTIPLY,
  VALUE_DIVIDE,
  VALUE_LESS, /* of ints or reals, like the next two */
  VALUE_LESS_EQUAL,
  VALUE_EQUAL,
  VALUE_NOT,    /* of a bool */
  VALUE_AND,    /* of masks, or lazily of bools */
  VALUE_OR,     /* likewise */
  VALUE_SELECT, /* lazily, by the bool args[0] */
  VALUE_CALL,   /* symbol(args); one that takes text is variadic after its last text */
} ValueKind;

typedef struct Value {
  ValueKind kind;
  IrType type;
  int64_t integer;
  double real;
  const char *symbol;
  bool has_effect; /* of a call */
  Local *local;
  Field *field;
  struct Value **args; /* an stb_ds array */
} Value;

typedef enum {
  CODE_COMMENT,
  CODE_DECLARE, /* local [= value], to the end of the block */
  CODE_ASSIGN,  /* place = value */
  CODE_ADD,     /* place += value */
  CODE_CALL,    /* value, for its effect */
  CODE_FOR,     /* local from value, by stride, while below limit; or if `descends`, not below it */
  CODE_IF,      /* if value then body else otherwise */
  CODE_REPEAT,  /* body, until it breaks */
  CODE_BREAK,
  CODE_RETURN, /* value, or nothing */
} CodeKind;

typedef struct Code {
  CodeKind kind;
  const char *text;
  Local *local;
  Value *place, *value, *limit, *stride;
  bool descends;
  struct Code *body, *otherwise; /* stb_ds arrays */
} Code;

typedef struct {
  const char *name, *comment;
  IrType result;
  Local **parameters;
  bool cold;
  Code *body;
} Kernel;

/* Eight bytes of the descriptor, or a record laid out in place. */
typedef enum {
  DATUM_ZERO,
  DATUM_INTEGER, /* spelled `text` in C, if that is given */
  DATUM_REAL,
  DATUM_LANES,
  DATUM_TEXT,
  DATUM_KERNEL,
  DATUM_TABLE,  /* a pointer to it */
  DATUM_RECORD, /* `items`, and then zeros up to `integer` bytes */
} DatumKind;

typedef struct Datum {
  DatumKind kind;
  const char *field; /* its name in the enclosing record */
  int64_t integer;
  double real;
  const char *text;
  Kernel *kernel;
  struct Table *table;
  struct Datum *items;
} Datum;

/* Constant memory: an array of `c_type`, or a single one. */
typedef struct Table {
  const char *name; /* NULL for a small one, which only one datum points to */
  const char *c_type;
  bool is_array;
  Datum *items;
} Table;

typedef struct {
  const char *heading;
  Field **data, **state;
  Kernel **kernels;
  Table **tables; /* each after those that it points to; the last is the bsm_model */
} Kernels;

#endif
