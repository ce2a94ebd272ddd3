/* Hand-built models to load data into, and files to load them from. */
#ifndef TESTS_TOY_H
#define TESTS_TOY_H

#include "data/instance.h"

/* Declarations are parted by spaces, and look like name[dimensions]:flag:flag=default. A dimension
 * must have been declared. The flags are size, set, int, bool, of(SET), literal(SET), observed,
 * imputed, unknown and positive. */
const bsm_model *toy_model(const char *declarations);

/* Writes a file in a scratch folder, which becomes the current one, and returns its name. */
const char *toy_file(const char *name, const char *text);

#define WORDS(...)                                                                                 \
  ((bsm_words){(const char *[]){__VA_ARGS__},                                                      \
               sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})
#define FILE_OF(name, text) ((bsm_sources){.files = WORDS(toy_file(name, text))})

/* Fails the test if loading fails. */
const bsm_instance *toy_load(const char *declarations, bsm_sources sources);
/* The inputs, as in "n=2 x=1.5,NA g=b,a"; or the message if loading fails. */
const char *toy_result(const char *declarations, bsm_sources sources);
const char *toy_show(const bsm_instance *instance);

/* Checks that the text holds each of the parts, which are parted by |. */
void toy_assert_says(const char *text, const char *parts);

/* For tcase_add_checked_fixture. */
void toy_start(void);
void toy_finish(void);

#endif
