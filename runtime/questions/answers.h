/* What the commands share: their chains, and their ways of writing. Call these within a command's
 * job (run/command.h). */
#ifndef BSM_ANSWERS_H
#define BSM_ANSWERS_H

#include "questions/questions.h"
#include "samplers/crew.h"

/* The number does not depend on the threads, so that a seed fixes the answer. */
enum { BSM_ANSWER_CHAINS = 4 };

/* Each `purpose` gives a seed whose streams are independent of the others', and of `sample`'s. */
uint64_t bsm_seed_for(const bsm_call *call, uint64_t purpose);
bsm_crew *bsm_crew_for(const bsm_call *call, const bsm_instance *instance, bsm_int count,
                       uint64_t purpose);

void bsm_warn(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* The values of the variables for which `shown` is not 0; of observed data, those of the gaps. They
 * go to standard output as a list, or else to the writer as an object. */
void bsm_write_values(const bsm_crew *crew, const State *state, const double *shown,
                      bsm_json_writer *writer);

FILE *bsm_create_file(bsm_context *context, const char *path);
void bsm_finish_file(bsm_context *context, const char *path, FILE *file);

#endif
