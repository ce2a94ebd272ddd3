/* The steps of loading, and what they share. All of them run within a job. */
#ifndef BSM_LOADER_H
#define BSM_LOADER_H

#include "data/sheet.h"

typedef struct {
  bool known;
  bsm_entry *entry;
} bsm_found;

/* The work in hand on one input. */
typedef struct {
  bsm_words headers; /* what --column names; none for the input's own name */
  bsm_entry *option; /* from --set */
  bsm_found *found;  /* in each file, and then in the fallback */
  bsm_entry *entry;  /* its value, in its declared shape; or NULL */
  bool started;
  bool yields; /* the value is a default or is inherited, so a size read off the data wins */

  bsm_dictionary labels; /* of a label set, in order */
  bool stated;           /* its members and order were given, so a plain array may run over it */

  bool has_size; /* of an input that is some array's dimension */
  bsm_int size;
  const bsm_entry *sized_by;
  const bsm_entry *keyed_by; /* the first array along it that has keys */
} bsm_binding;

typedef struct {
  bsm_context *context;
  const bsm_model *model;
  const bsm_sources *sources;
  bool outcomes_optional;
  bsm_binding *bindings;
  bsm_sheet **sheets; /* one for each file */
  bsm_sheet *fallback;
  const char *warning;
} bsm_loader;

static inline bool bsm_holds_text(const bsm_input *input)
{
  return input->kind == BSM_LABEL_SET || (input->kind == BSM_VALUE && input->label_set >= 0);
}

static inline bsm_reading bsm_reading_of(const bsm_input *input)
{
  if (bsm_holds_text(input))
    return BSM_AS_TEXT;
  return input->type == BSM_BOOL ? BSM_AS_FLAGS : BSM_AS_NUMBERS;
}

/* The label set that an input's axis runs over, or -1. */
static inline bsm_int bsm_axis_set(const bsm_model *model, const bsm_input *input, bsm_int axis)
{
  const bsm_int size = input->dimensions[axis].input;
  return size >= 0 && model->inputs[size].kind == BSM_LABEL_SET ? size : -1;
}

/* The labels that a loaded input's values are places among, or NULL. */
static inline const char *const *bsm_labels_of(const bsm_instance *instance, bsm_int input)
{
  const bsm_int set = instance->model->inputs[input].label_set;
  return set >= 0 ? instance->inputs[set].labels : NULL;
}

/* ---- sources.c ---- */

typedef struct {
  const char *name, *value;
} bsm_assignment;

/* Splits an option's "name=value". */
bsm_assignment bsm_split_option(bsm_context *context, const char *option, const char *text);
void bsm_read_sources(bsm_loader *loader);

/* ---- lookup.c ---- */

/* What the sheet has under the input's name, or under its --column names; or NULL. */
bsm_entry *bsm_find_entry(bsm_loader *loader, const bsm_sheet *sheet, bsm_int input);
/* The same, or else what it has under the input's own name, which may still be a key column. */
bsm_entry *bsm_find_key(bsm_loader *loader, const bsm_sheet *sheet, bsm_int input);
/* The column's value at `row`, as it is to be stored in `target`, which has its own words. */
double bsm_restate(bsm_context *context, bsm_entry *target, const bsm_entry *column, bsm_int row);
/* Fails if a file gives an unknown a value; then if inputs are missing, naming them all. */
void bsm_check_names(bsm_loader *loader);

/* ---- choose.c ---- */

/* Sets the input's entry: from --set, the files, the fallback or the default. */
void bsm_choose_entry(bsm_loader *loader, bsm_int number);
/* Whether some source, or a default, has a value for the input. */
bool bsm_is_given(bsm_loader *loader, bsm_int input);

bool bsm_same_value(const bsm_entry *a, bsm_int i, const bsm_entry *b, bsm_int j);
const char *bsm_show_value(bsm_context *context, const bsm_entry *entry, bsm_int element);

/* ---- labels.c ---- */

void bsm_build_set(bsm_loader *loader, bsm_int set);
/* The entry, with each axis that runs over a label set put in that set's order. */
bsm_entry *bsm_join_labels(bsm_loader *loader, bsm_int number, bsm_entry *entry);
/* Whether the sheet has this label input only as the key to values by label. */
bool bsm_is_only_key(bsm_loader *loader, const bsm_sheet *sheet, bsm_int number);
/* The entry's labels, as their places in the set. */
double *bsm_label_places(bsm_loader *loader, bsm_int set, const bsm_entry *entry);
/* The place of one label; `place` says in the message where it was met. */
double bsm_label_place(bsm_loader *loader, bsm_int set, const char *label, const char *place);

/* ---- bind.c ---- */

bsm_loaded *bsm_bind_inputs(bsm_loader *loader);
double *bsm_all_missing(bsm_context *context, double count);
/* NULL if the value, which may be missing, suits the type; otherwise "is not a whole number" or so.
 */
const char *bsm_type_fault(bsm_int type, double value);

/* ---- share.c ---- */

bool bsm_is_shared(const bsm_share *share, const bsm_input *input); /* `share` may be NULL */
/* Cuts the bound inputs down to the instance's share. */
void bsm_take_share(bsm_instance *instance, bsm_loaded *inputs);
/* Shows the visitor every part's elements of a shared input, in order. All the parts call it. */
typedef void bsm_visit(void *visitor, const double *values, bsm_int first, bsm_int count);
void bsm_visit_shares(const bsm_instance *instance, bsm_int input, bsm_visit *visit, void *visitor);

/* ---- held.c ---- */

/* Reads --fix and --init into the shapes. */
void bsm_read_held(const bsm_instance *instance, bsm_shape *shapes, const bsm_sources *sources);

/* ---- instance.c ---- */

/* The input's values; or with `simulated`, what it holds for an observed one. */
const double *bsm_outcome(const bsm_instance *instance, bsm_int input, const State *simulated);

#endif
