/* A run's results as text for people. Call these within a job (base/context.h). */
#ifndef BSM_TABLE_H
#define BSM_TABLE_H

#include "results/record.h"

/* Of a long array, only this many elements from its start and from its end are shown. */
enum { BSM_LONG_ARRAY = 12, BSM_SHOWN_FIRST = 6, BSM_SHOWN_LAST = 2 };

/* Whether the nth of an array's `count` elements is shown. */
static inline bool bsm_is_shown(bsm_int nth, bsm_int count)
{
  return count <= BSM_LONG_ARRAY || nth < BSM_SHOWN_FIRST || nth >= count - BSM_SHOWN_LAST;
}

/* A row for each column of each series. It is in colour on a terminal, unless NO_COLOR is set. */
void bsm_write_table(bsm_context *context, const bsm_results *results, FILE *file);

/* The closed form, the table and a line on the sampler. */
void bsm_write_overview(bsm_context *context, const bsm_record *record, const bsm_results *results,
                        FILE *file);

/* What the record warns of, a line each. */
void bsm_write_warnings(const bsm_record *record, FILE *file);

#endif
