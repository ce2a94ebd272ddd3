/* A run's results as text for people. Call these within a job (base/context.h). */
#ifndef BSM_TABLE_H
#define BSM_TABLE_H

#include "results/record.h"

enum { BSM_LONGEST_EXCERPT = 12 };

/* The columns of a series that people are shown: of a long one, its start and its end. */
typedef struct {
  bsm_int columns[BSM_LONGEST_EXCERPT];
  bsm_int count;
  bsm_int gap_at, left_out; /* so many are left out before columns[gap_at]; or -1 and 0 */
} bsm_excerpt;

bsm_excerpt bsm_excerpt_of(const bsm_series *series);

enum { BSM_CELLS = 9, BSM_CELL_SIZE = 32 };

/* A summary's figures, in the table's order, to the digits that its error leaves meaningful. */
typedef struct {
  char text[BSM_CELLS][BSM_CELL_SIZE];
  bool doubtful;
} bsm_cells;

bsm_cells bsm_cells_of(const bsm_series *series, const bsm_summary *summary);

/* Writes a name or a label with its control characters defused, and says how wide it looks. */
void bsm_write_text(const char *text, FILE *file);
int bsm_text_width(const char *text);

/* A row for each column of each series. It is in colour on a terminal, unless NO_COLOR is set. */
void bsm_write_table(bsm_context *context, const bsm_results *results, FILE *file);

/* The closed form, the table and which sampler was chosen and why. */
void bsm_write_overview(bsm_context *context, const bsm_record *record, const bsm_results *results,
                        FILE *file);

/* What the record warns of, a line each. */
void bsm_write_warnings(const bsm_record *record, FILE *file);

#endif
