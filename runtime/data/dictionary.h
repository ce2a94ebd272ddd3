/* Distinct texts, numbered from 0 in the order of their arrival. It starts zeroed. */
#ifndef BSM_DICTIONARY_H
#define BSM_DICTIONARY_H

#include "base/text.h"
#include "bsm_model.h"

typedef struct {
  const char **words;
  size_t count;
  struct bsm_slot *slots;
  size_t slot_count; /* a power of two */
} bsm_dictionary;

/* The text's number; a new text is copied. */
bsm_int bsm_intern(bsm_context *context, bsm_dictionary *dictionary, bsm_span text);
/* The text's number, or -1. */
bsm_int bsm_look_up(const bsm_dictionary *dictionary, bsm_span text);

#endif
