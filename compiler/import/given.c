/* Learns from the data files which names are data, and their shapes. */
#include <math.h>
#include <string.h>

#include "data/loader.h"
#include "import/importer.h"

typedef struct {
  Importer *im;
  const bsm_sources *data;
} Reading;

bool given_any(const Given *given, bool (*test)(double))
{
  each (value, given ? given->values : NULL)
    if (test(*value))
      return true;
  return false;
}

static bool is_gap(double value)
{
  return isnan(value);
}

bool given_has_gaps(const Given *given)
{
  return given && (!given->values || given_any(given, is_gap));
}

static Term *term_named(Importer *im, const char *name)
{
  Term *term = shget(im->terms, name);
  for (int k = 0; k < shlen(im->terms) && !term; k++)
    if (bsm_is_respelling(bsm_span_of(im->terms[k].key), name))
      term = im->terms[k].value;
  return term;
}

static void note_entry(bsm_context *context, Term *term, const bsm_entry *entry)
{
  if (entry->problem)
    bsm_fail(context, "%s", entry->problem);
  Given *given = NEW(Given, .rank = entry->rank);
  memcpy(given->extents, entry->extents, sizeof given->extents);
  if (entry->count > 0)
    memcpy(arraddnptr(given->values, entry->count), entry->values,
           (size_t)entry->count * sizeof(double));
  term->given = given;
}

static void note_sheet(bsm_context *context, Importer *im, const bsm_sheet *sheet)
{
  im->for_winbugs |= sheet->is_list;
  for (size_t k = 0; k < sheet->count; k++) {
    const bsm_entry *entry = sheet->entries[k];
    Term *term = shget(im->terms, entry->name);
    const char *name = format("%s", entry->name);
    shput(im->taken, name, true);
    if (term)
      note_entry(context, term, entry);
  }
}

static void read_all(bsm_context *context, void *argument)
{
  const Reading *reading = argument;
  Importer *im = reading->im;
  const bsm_sources *data = reading->data;
  bsm_wants wants = {0};
  for (int k = 0; k < shlen(im->terms); k++)
    *BSM_APPEND(context, wants.items, wants.count) =
        (bsm_want){.name = im->terms[k].key, .reading = BSM_AS_NUMBERS, .exact = true};
  for (size_t k = 0; k < data->files.count; k++)
    note_sheet(context, im, bsm_read_sheet(context, data->files.items[k], data, &wants));
  for (size_t k = 0; k < data->column.count; k++) {
    Term *term = term_named(im, bsm_split_option(context, "--column", data->column.items[k]).name);
    if (term)
      term->given = NEW(Given, .rank = 1);
  }
  for (size_t k = 0; k < data->set.count; k++) {
    const bsm_assignment set = bsm_split_option(context, "--set", data->set.items[k]);
    Term *term = term_named(im, set.name);
    if (term)
      note_entry(context, term,
                 bsm_read_value(context, "--set", set.name, set.value, BSM_AS_NUMBERS));
  }
}

bool given_read(Importer *im, const bsm_sources *data)
{
  bsm_context *context = bsm_context_new(NULL);
  bsm_error error = {""};
  const bool done = context && bsm_context_try(context, read_all, &(Reading){im, data}, &error);
  if (!done)
    diag_error(im->diag, (Span){0}, "%s", context ? error.text : "out of memory");
  bsm_context_free(context);
  return done;
}
