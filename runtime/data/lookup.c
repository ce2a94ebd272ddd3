/* Matching the names in the files with the names in the model. */
#include "base/suggest.h"
#include "data/loader.h"

#include <math.h>

static bool in_other_case(const bsm_loader *loader, const bsm_entry *entry, const char *name)
{
  return entry->sheet->is_table && bsm_same_but_case(name, strlen(name), entry->name) &&
         bsm_find_input(loader->model, entry->name) < 0;
}

/* The ways in which an entry may answer to a name, best first. */
typedef enum { EXACT, WITH_DOTS, WITHOUT_ENDING, IN_OTHER_CASE } likeness;

static bool is_like(const bsm_loader *loader, const bsm_entry *entry, const char *name,
                    likeness how)
{
  if (how == EXACT || how == IN_OTHER_CASE)
    return how == EXACT ? strcmp(entry->name, name) == 0 : in_other_case(loader, entry, name);
  return (strchr(entry->name, '.') != NULL) == (how == WITH_DOTS) &&
         bsm_is_respelling(bsm_span_of(entry->name), name) &&
         bsm_find_input(loader->model, entry->name) < 0;
}

static bsm_entry *find_like(bsm_loader *loader, const bsm_sheet *sheet, const char *name,
                            likeness how)
{
  bsm_entry *found = NULL;
  for (size_t i = 0; i < sheet->count; i++) {
    bsm_entry *entry = sheet->entries[i];
    if (!is_like(loader, entry, name, how))
      continue;
    if (found && !found->problem)
      found->problem = bsm_format(loader->context,
                                  "%s has both '%s' and a later '%s'; either could be meant for "
                                  "%s, so rename one",
                                  sheet->name, found->name, entry->name, name);
    found = found ? found : entry;
    entry->claimed = true;
  }
  return found;
}

static bsm_entry *find_named(bsm_loader *loader, const bsm_sheet *sheet, const char *name,
                             likeness worst)
{
  bsm_entry *entry = NULL;
  for (likeness how = EXACT; how <= worst && !entry; how++)
    entry = find_like(loader, sheet, name, how);
  return entry;
}

static bsm_entry *find_header(bsm_loader *loader, const bsm_sheet *sheet, const char *name)
{
  return find_named(loader, sheet, name, IN_OTHER_CASE);
}

/* A column that one input reads as labels and another as numbers was read as text. */
static bsm_entry *as_numbers(bsm_context *context, const bsm_entry *text, bsm_reading reading)
{
  bsm_entry *entry = BSM_NEW(context, bsm_entry, 1);
  *entry = *text;
  entry->reading = reading;
  entry->values = bsm_allocate(context, (double)text->count);
  for (bsm_int e = 0; e < text->count; e++) {
    const char *word = isnan(text->values[e]) ? "" : text->words.words[(size_t)text->values[e]];
    entry->values[e] = bsm_entry_value(context, entry, e, bsm_span_of(word));
  }
  return entry;
}

static bsm_entry *as_read(bsm_context *context, bsm_entry *entry, bsm_reading reading)
{
  const bool converts = entry && entry->reading == BSM_AS_TEXT && reading != BSM_AS_TEXT;
  return converts ? as_numbers(context, entry, reading) : entry;
}

double bsm_restate(bsm_context *context, bsm_entry *target, const bsm_entry *column, bsm_int row)
{
  const double value = column->values[row];
  if (target->reading != BSM_AS_TEXT || isnan(value))
    return value;
  return (double)bsm_intern(context, &target->words,
                            bsm_span_of(column->words.words[(size_t)value]));
}

static bsm_entry *stack(bsm_context *context, const bsm_input *input, bsm_entry **columns,
                        bsm_int width)
{
  const bsm_int rows = columns[0]->count;
  bsm_entry *matrix = BSM_NEW(context, bsm_entry, 1);
  *matrix = (bsm_entry){
      columns[0]->sheet,        input->name,           bsm_reading_of(input),  .rank = 2,
      .extents = {rows, width}, .count = rows * width, .cut = columns[0]->cut, .columns = columns};
  for (bsm_int j = 0; j < width; j++) {
    columns[j] = as_read(context, columns[j], matrix->reading);
    if (columns[j]->rank > 1 || columns[j]->count != rows ||
        columns[j]->cut.rows != matrix->cut.rows)
      bsm_entry_fault(context, columns[j], -1,
                      bsm_format(context, "to be a column of %s it needs %ld values, like '%s'",
                                 input->name, (long)rows, columns[0]->name));
    if (columns[j]->problem)
      return columns[j];
  }
  matrix->values = bsm_allocate(context, (double)matrix->count);
  for (bsm_int row = 0; row < rows; row++)
    for (bsm_int j = 0; j < width; j++)
      matrix->values[row * width + j] = bsm_restate(context, matrix, columns[j], row);
  return matrix;
}

static bsm_entry *find_listed(bsm_loader *loader, const bsm_sheet *sheet, bsm_int input)
{
  const bsm_words headers = loader->bindings[input].headers;
  bsm_entry **columns = BSM_NEW(loader->context, bsm_entry *, headers.count);
  bool all = true;
  for (size_t h = 0; h < headers.count; h++) {
    columns[h] = find_header(loader, sheet, headers.items[h]);
    all = all && columns[h];
  }
  if (!all || headers.count == 1)
    return all ? columns[0] : NULL;
  return stack(loader->context, &loader->model->inputs[input], columns, (bsm_int)headers.count);
}

/* The columns X[1], X[2]... or X.1, X.2..., if they are all there. */
static bsm_entry *find_spread(bsm_loader *loader, const bsm_sheet *sheet, const bsm_input *input)
{
  bsm_entry **columns = BSM_NEW(loader->context, bsm_entry *, sheet->count);
  bsm_int count = 0, width = 0;
  for (size_t i = 0; i < sheet->count; i++) {
    const bsm_int place = bsm_spread_place(bsm_span_of(sheet->entries[i]->name), input->name);
    if (place == 0)
      continue;
    if (place > (bsm_int)sheet->count || columns[place - 1])
      return NULL;
    columns[place - 1] = sheet->entries[i];
    width = place > width ? place : width;
    count++;
  }
  return count > 0 && count == width ? stack(loader->context, input, columns, width) : NULL;
}

static bsm_entry *search(bsm_loader *loader, const bsm_sheet *sheet, bsm_int number)
{
  const bsm_input *input = &loader->model->inputs[number];
  if (input->kind == BSM_LABEL)
    return NULL;
  if (loader->bindings[number].headers.count > 0 && sheet != loader->fallback)
    return find_listed(loader, sheet, number);
  if (input->kind == BSM_DIMENSION)
    return find_named(loader, sheet, input->name, WITHOUT_ENDING);
  bsm_entry *entry = find_header(loader, sheet, input->name);
  return !entry && input->rank == 2 && sheet->is_table ? find_spread(loader, sheet, input) : entry;
}

bsm_entry *bsm_find_entry(bsm_loader *loader, const bsm_sheet *sheet, bsm_int input)
{
  size_t file = 0;
  while (file < loader->sources->files.count && loader->sheets[file] != sheet)
    file++;
  bsm_found *found = &loader->bindings[input].found[file];
  if (!found->known) {
    const bsm_reading reading = bsm_reading_of(&loader->model->inputs[input]);
    *found = (bsm_found){true, as_read(loader->context, search(loader, sheet, input), reading)};
  }
  return found->entry;
}

bsm_entry *bsm_find_key(bsm_loader *loader, const bsm_sheet *sheet, bsm_int input)
{
  if (sheet->is_value)
    return NULL;
  bsm_entry *entry = bsm_find_entry(loader, sheet, input);
  return entry ? entry : find_header(loader, sheet, loader->model->inputs[input].name);
}

static bool is_fixed(const bsm_loader *loader, const char *name)
{
  const bsm_words fix = loader->sources->fix;
  for (size_t i = 0; i < fix.count; i++)
    if (strcmp(bsm_split_option(loader->context, "--fix", fix.items[i]).name, name) == 0)
      return true;
  return false;
}

static void refuse_unknown(bsm_loader *loader, const bsm_entry *entry)
{
  for (bsm_int v = 0; v < loader->model->variable_count; v++) {
    const bsm_variable *variable = &loader->model->variables[v];
    const char *name = variable->name;
    if (variable->role <= BSM_PREDICTION &&
        (strcmp(entry->name, name) == 0 || in_other_case(loader, entry, name)) &&
        !is_fixed(loader, name))
      bsm_fail(
          loader->context,
          "%s: this gives a value for '%s', which is an unknown (%s:%ld). Declare it as data "
          "if it was observed, or hold it with --fix; if the name is a coincidence, rename one",
          bsm_entry_place(loader->context, entry, -1), name, loader->model->file,
          (long)variable->line);
  }
}

static const char *likely_header(bsm_loader *loader, const char *name)
{
  bsm_suggestion suggestion = {.word = name};
  const char *longer = NULL; /* such as "mass (kg)" */
  for (size_t i = 0; i < loader->sources->files.count; i++) {
    for (size_t j = 0; j < loader->sheets[i]->count; j++) {
      const bsm_entry *entry = loader->sheets[i]->entries[j];
      if (entry->claimed)
        continue;
      bsm_suggest(&suggestion, entry->name);
      if (!longer && strlen(name) > 2 && strcasestr(entry->name, name))
        longer = entry->name;
    }
  }
  return suggestion.best ? suggestion.best : longer;
}

static void report_listed(bsm_loader *loader, bsm_int input)
{
  bsm_context *context = loader->context;
  const bsm_words headers = loader->bindings[input].headers;
  const char *name = loader->model->inputs[input].name;
  bool reported = false;
  for (size_t h = 0; h < headers.count; h++) {
    bool found = false;
    for (size_t i = 0; i < loader->sources->files.count; i++)
      found = found || find_header(loader, loader->sheets[i], headers.items[h]);
    if (!found)
      bsm_error_add(bsm_context_error(context), "--column %s: no file has a column '%s'%s", name,
                    headers.items[h],
                    bsm_did_you_mean(context, likely_header(loader, headers.items[h])));
    reported = reported || !found;
  }
  if (!reported)
    bsm_error_add(bsm_context_error(context), "--column %s: its columns must be in one file", name);
}

static void report_missing(bsm_loader *loader, const bsm_input *input)
{
  bsm_context *context = loader->context;
  const char *header = likely_header(loader, input->name), *advice = NULL;
  if (header) {
    header = bsm_excerpt(context, bsm_span_of(header));
    advice = bsm_format(context, "did you mean '%s'? Then add --column '%s=%s'", header,
                        input->name, header);
  } else if (input->rank == 2) {
    advice = bsm_format(context, "give it in a file, or name its columns with --column %s=a,b,c",
                        input->name);
  } else {
    advice = bsm_format(context, "give it in a file, or with --set %s=...", input->name);
  }
  bsm_error_add(bsm_context_error(context), "no value for '%s' (%s:%ld); %s", input->name,
                loader->model->file, (long)input->line, advice);
}

static void list_names(bsm_context *context, const bsm_sheet *sheet)
{
  enum { MOST = 12 };
  const char *list = "";
  bool decoded = true;
  for (size_t i = 0; i < sheet->count; i++) {
    const bsm_span name = bsm_span_of(sheet->entries[i]->name);
    decoded = decoded && bsm_is_utf8(name);
    if (i < MOST)
      list = bsm_format(context, "%s%s'%s'", list, i ? ", " : "", bsm_excerpt(context, name));
  }
  bsm_error_add(bsm_context_error(context), "%s has %s%s%s%s", sheet->name,
                sheet->is_table ? "the header " : "", sheet->count ? list : "no entries",
                sheet->count > MOST ? ", ..." : "",
                decoded ? "" : ", which is not UTF-8; name the encoding with --encoding");
}

static bool is_in_files(bsm_loader *loader, bsm_int input)
{
  bool found = false;
  for (size_t i = 0; i < loader->sources->files.count; i++)
    found = bsm_find_entry(loader, loader->sheets[i], input) || found;
  return found;
}

/* Whether its value can be read off an array that is given, or one that is reported missing. */
static bool is_measurable(bsm_loader *loader, bsm_int size)
{
  const bsm_model *model = loader->model;
  for (bsm_int i = 0; i < model->input_count; i++) {
    const bsm_input *input = &model->inputs[i];
    const bool absent = input->observed && loader->outcomes_optional && !bsm_is_given(loader, i);
    for (bsm_int axis = 0; axis < input->rank && !absent; axis++)
      if (input->dimensions[axis].input == size)
        return true;
  }
  return false;
}

static bool is_needed(bsm_loader *loader, bsm_int number)
{
  const bsm_input *input = &loader->model->inputs[number];
  return input->kind != BSM_LABEL && input->kind != BSM_LABEL_SET &&
         !(input->observed && loader->outcomes_optional) && !is_measurable(loader, number);
}

void bsm_check_names(bsm_loader *loader)
{
  const bsm_model *model = loader->model;
  for (bsm_int i = 0; i < model->input_count; i++)
    is_in_files(loader, i);
  for (size_t i = 0; i < loader->sources->files.count; i++)
    for (size_t j = 0; j < loader->sheets[i]->count; j++)
      if (!loader->sheets[i]->entries[j]->claimed)
        refuse_unknown(loader, loader->sheets[i]->entries[j]);

  bool missing = false;
  for (bsm_int i = 0; i < model->input_count; i++) {
    if (loader->bindings[i].headers.count > 0 && !is_in_files(loader, i))
      report_listed(loader, i);
    else if (!bsm_is_given(loader, i) && is_needed(loader, i))
      report_missing(loader, &model->inputs[i]);
    else
      continue;
    missing = true;
  }
  if (!missing)
    return;
  for (size_t i = 0; i < loader->sources->files.count; i++)
    list_names(loader->context, loader->sheets[i]);
  bsm_abandon(loader->context);
}
