/* Numbers as text, exactly and whatever the locale. */
#ifndef BSM_NUMBER_H
#define BSM_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number that starts at `text`, with an optional sign; "inf", "infinity" and "nan" count,
 * in any case. `point` is '.' or ','. It returns where the number ends, or NULL if there is none.
 */
const char *bsm_number_scan(const char *text, const char *end, char point, double *value);

/* Whether the whole of a C string is a number. */
bool bsm_number_parse(const char *text, double *value);

/* Writes the shortest text that reads back as `value`, and a NUL: 3, 0.25, 1e-07, 1.5e+20, inf,
 * -inf or nan. It returns the length. All of the buffer may be overwritten. */
enum { BSM_NUMBER_SIZE = 48 };
size_t bsm_number_print(double value, char text[BSM_NUMBER_SIZE]);

/* The same, for use within one expression: printf("%s", bsm_number(x).text). */
typedef struct {
  char text[BSM_NUMBER_SIZE];
} bsm_number_text;
bsm_number_text bsm_number(double value);

#ifdef __cplusplus
}
#endif

#endif
