/* The parts of the reader of tables. */
#ifndef BSM_TABLE_H
#define BSM_TABLE_H

#include "data/sheet.h"

/* ---- cells.c: cutting text into rows and cells ---- */

typedef struct {
  const char *at, *end;
  char separator; /* a space stands for any run of spaces and tabs */
  bsm_int line;   /* of `at`, from 1 */
  bool unclosed;  /* a quote ran to the end of the text */
} bsm_cursor;

typedef struct {
  bsm_span text; /* trimmed, and within its quotes, where a quote is still doubled */
  bool quoted;
} bsm_cell;

/* Reads a cell, and returns whether its row has another. */
bool bsm_next_cell(bsm_cursor *cursor, bsm_cell *cell);
void bsm_skip_line(bsm_cursor *cursor);
/* Whether the row at the cursor has nothing but empty cells. */
bool bsm_at_empty_row(const bsm_cursor *cursor);
/* The text with each doubled quote made single. */
bsm_span bsm_cell_text(bsm_context *context, bsm_cell cell);

/* ---- header.c ---- */

/* A cursor at the table's header, with the separator that the table uses. */
bsm_cursor bsm_find_header(bsm_span text, const bsm_wants *wants);

/* ---- marks.c: decimal points, decimal commas, and marks between thousands ---- */

typedef struct {
  bsm_entry *column;
  bsm_int row;
  bsm_span text;
} bsm_doubt;

/* What a table's numbers have shown so far. Arrays are for the point, then the comma. */
typedef struct {
  bool decimal[2], grouping[2]; /* some number can only be read with the mark in this role */
  bsm_doubt doubt[2];           /* the first number like 1.250, provisionally a decimal */
} bsm_marks;

/* Reads a number that has a point, a comma or groups of thousands. False for any other text. */
bool bsm_read_marked(bsm_marks *marks, bsm_doubt cell, double *value);
/* At the end of the table, makes a problem of a doubt that remains. It returns true if doubtful
 * numbers have turned out to be thousands, so that the table must be read again. */
bool bsm_settle_marks(bsm_context *context, bsm_marks *marks, char separator);

#endif
