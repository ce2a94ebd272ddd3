/* Writing JSON as a stream, and reading a small document as a tree. */
#ifndef BSM_JSON_H
#define BSM_JSON_H

#include "bsm_model.h"

#include <stdbool.h>
#include <stdio.h>

/* Start with `bsm_json_writer w = {.file = file, .indented = 2}`. Commas look after themselves,
 * and a failed write shows in ferror(file). A line end follows the outermost value. */
typedef struct {
  FILE *file;
  int indented; /* members down to this depth get a line each */
  int depth;
  bool has_member, has_key;
} bsm_json_writer;

void bsm_json_open(bsm_json_writer *writer, char bracket);  /* '{' or '[' */
void bsm_json_close(bsm_json_writer *writer, char bracket); /* '}' or ']' */
/* It returns the writer, for `bsm_json_number(bsm_json_key(w, "mean"), 1.5)`. */
bsm_json_writer *bsm_json_key(bsm_json_writer *writer, const char *key);
/* NULL gives null. A byte that is not UTF-8 gives U+FFFD. */
void bsm_json_string(bsm_json_writer *writer, const char *text);
/* Exact. NaN gives null, and an infinity 1e999 or -1e999, which parsers read back as one. */
void bsm_json_number(bsm_json_writer *writer, double value);
void bsm_json_integer(bsm_json_writer *writer, int64_t value);
void bsm_json_bool(bsm_json_writer *writer, bool value);
/* Text that is already a JSON value. */
void bsm_json_raw(bsm_json_writer *writer, const char *text, size_t length);
/* A whole array, quickly. */
void bsm_json_numbers(bsm_json_writer *writer, const double *values, size_t count);

typedef enum {
  BSM_JSON_NULL,
  BSM_JSON_BOOL,
  BSM_JSON_NUMBER,
  BSM_JSON_STRING,
  BSM_JSON_ARRAY,
  BSM_JSON_OBJECT,
} bsm_json_type;

typedef struct bsm_json bsm_json;
struct bsm_json {
  bsm_json_type type;
  const char *key;  /* of an object's member */
  const char *text; /* of a string; of a number, as it was written */
  double number;    /* 0 or 1 for a bool, and NaN for what is neither that nor a number */
  size_t count;
  bsm_json *items; /* of an array or object, in order */
};

/* Call it within a job (base/context.h). `name` is for the message if it fails. */
const bsm_json *bsm_json_parse(bsm_context *context, const char *name, const char *text,
                               size_t length);
/* NULL if there is no such member, or `object` is NULL or no object. */
const bsm_json *bsm_json_get(const bsm_json *object, const char *key);
void bsm_json_write(bsm_json_writer *writer, const bsm_json *value);

#endif
