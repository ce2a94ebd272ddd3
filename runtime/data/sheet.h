/* What the readers of all formats produce: a sheet of named arrays, not yet tied to any input. */
#ifndef BSM_SHEET_H
#define BSM_SHEET_H

#include "base/context.h"
#include "base/file.h"
#include "base/suggest.h"
#include "data/dictionary.h"
#include "data/instance.h"

typedef enum { BSM_UNREAD, BSM_AS_NUMBERS, BSM_AS_FLAGS, BSM_AS_TEXT } bsm_reading;

/* A name that the model may take a value from. */
typedef struct {
  const char *name;
  bsm_reading reading;
  bool exact;  /* a header in another letter case will not do */
  bool spread; /* the columns name[1], name[2]... or name.1, name.2... will do too */
  bool shared; /* its first axis runs over rows of which only a share is needed */
} bsm_want;

typedef struct {
  bsm_want *items;
  size_t count;
} bsm_wants;

/* A share's run of rows, and how many there are in all. */
typedef struct {
  bsm_int first, count, rows;
} bsm_cut;

typedef struct bsm_sheet bsm_sheet;
typedef struct bsm_entry bsm_entry;

struct bsm_entry {
  const bsm_sheet *sheet;
  const char *name;
  bsm_reading reading;
  const char *problem; /* the first fault in it, which matters only if it is used */
  bool claimed;        /* something in the model goes by this name */
  bool nested;         /* it is a member of a named R list */

  int rank;
  bsm_int extents[BSM_MAX_RANK];
  bsm_int count, room;
  double *values; /* row-major, with NaN where missing; of text, numbers in `words` */
  bsm_dictionary words;
  bsm_dictionary *keys; /* NULL, or for each axis the names of its places, if it has any */
  bsm_span json;        /* the JSON that it was read from, if that holds only plain numbers */

  bsm_cut cut; /* if the reader kept only a share; else zero */
  bool shared; /* it may */

  /* An entry made from others remembers where its elements were. */
  bsm_entry **columns;     /* of a matrix: one for each place on the last axis */
  const bsm_entry *before; /* of one put in label order: element e was before's moved[e] */
  bsm_int *moved;

  /* While it is being built. */
  int depth;
  bool has_rank;
  bsm_int seen[BSM_MAX_RANK];
};

/* From this row on, each row is one line further. */
typedef struct {
  bsm_int row, line;
} bsm_landmark;

struct bsm_sheet {
  const char *name;  /* of the file; or of the option or default, if `is_value` */
  bool is_value;     /* it holds one entry, and is no file */
  bool is_table;     /* its entries are columns */
  bool is_list;      /* it is one list(...), as WinBUGS has it */
  bool has_row_keys; /* keys, where no label set runs, identify rows: they are not mere names */
  const bsm_mapping *mapping;
  bsm_int threads; /* that may read it, as in bsm_sources */
  const bsm_share *share;
  bsm_entry **entries;
  size_t count;
  bsm_landmark *landmarks;
  size_t landmark_count;
};

/* ---- wants.c ---- */

/* How to read the entry with this name. */
bsm_reading bsm_wanted(const bsm_wants *wants, bsm_span name, bool is_column);
/* Whether it is wanted, and only by inputs that need just a share of it. */
bool bsm_wanted_in_part(const bsm_wants *wants, bsm_span name, bool is_column);
/* Whether `name` is how .bsm must write a name of R: with `_` for each dot, and perhaps more `_` at
 * the end. */
bool bsm_is_respelling(bsm_span original, const char *name);
/* k if `header` is name[k] or name.k, and otherwise 0. */
bsm_int bsm_spread_place(bsm_span header, const char *name);

/* ---- entry.c: building an entry. A fault in it becomes its problem, and stops the building. ----
 */

bsm_entry *bsm_entry_new(bsm_context *context, bsm_sheet *sheet, bsm_span name, bsm_reading how);
void bsm_entry_open(bsm_context *context, bsm_entry *entry);
void bsm_entry_key(bsm_context *context, bsm_entry *entry, bsm_span key);
void bsm_entry_close(bsm_context *context, bsm_entry *entry);
void bsm_entry_add(bsm_context *context, bsm_entry *entry, double value);
void bsm_entry_add_text(bsm_context *context, bsm_entry *entry, bsm_span text);
/* Makes four times the room, keeping the values that are in use. */
void bsm_entry_enlarge(bsm_context *context, bsm_entry *entry, bsm_int used);
/* What to store for a text that belongs at `element`: a label's number, or the value it spells. */
double bsm_entry_value(bsm_context *context, bsm_entry *entry, bsm_int element, bsm_span text);
/* Whether the text is NA, or another spelling of a missing number. */
bool bsm_is_missing(bsm_span text);
/* The reason follows the place of the element, or of the whole entry if that is -1. */
void bsm_entry_fault(bsm_context *context, bsm_entry *entry, bsm_int element, const char *reason);

/* ---- share.c ---- */

bsm_cut bsm_cut_of(const bsm_share *share, bsm_int rows);
/* A single row could lose its axis, as any axis of length 1 may. */
static inline bool bsm_reader_may_cut(const bsm_share *share, bsm_int rows)
{
  return rows >= 2 * share->parts;
}

/* ---- origin.c ---- */

const char *bsm_entry_place(bsm_context *context, const bsm_entry *entry, bsm_int element);

/* ---- The readers ---- */

bsm_sheet *bsm_read_sheet(bsm_context *context, const char *path, const bsm_sources *sources,
                          const bsm_wants *wants);
/* One value: JSON, or a bare word or number. `source` names it in messages. */
bsm_entry *bsm_read_value(bsm_context *context, const char *source, const char *name,
                          const char *text, bsm_reading reading);

void bsm_read_table(bsm_context *context, bsm_sheet *sheet, bsm_span text, const bsm_wants *wants);
void bsm_read_json(bsm_context *context, bsm_sheet *sheet, bsm_span text, const bsm_wants *wants);
void bsm_read_json_value(bsm_context *context, bsm_entry *entry, bsm_span text);
void bsm_read_r(bsm_context *context, bsm_sheet *sheet, bsm_span text, const bsm_wants *wants);
/* `or_equals` also takes `name = value` as a sign of R. */
bool bsm_looks_like_r(bsm_span text, bool or_equals);

/* If the text from `rest.start` is a rectangular JSON array of plain numbers, reads it into the
 * entry, unless that is unread, and returns the place of its last bracket. Otherwise NULL. */
const char *bsm_read_number_array(bsm_context *context, bsm_entry *entry, bsm_span rest);

#endif
