/* Names that are safe in C, and distinct. */
#ifndef BSMC_LOWER_NAMES_H
#define BSMC_LOWER_NAMES_H

#include "lower/ir.h"

/* A zeroed Names is empty. */
typedef struct {
  struct {
    const char *key;
    int value; /* how many names in scope are this one, or are it with a number */
  } * claims;
  const char **history;
} Names;

/* The name wished for, or the nearest that is free. */
const char *names_claim(Names *names, const char *wish);
/* Keeps later claims from hiding a function that generated code may call. */
void names_reserve_functions(Names *names);
/* Gives each parameter and local its final name. */
void names_settle_locals(Kernel *kernel);

#endif
