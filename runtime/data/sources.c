/* Reading --set, --column and the files, with an eye to what the model wants from them. */
#include "base/suggest.h"
#include "data/loader.h"
#include "data/table.h"

static const char *copy_trimmed(bsm_context *context, const char *start, const char *end)
{
  const bsm_span text = bsm_trim((bsm_span){start, end});
  return bsm_copy_text(context, text.start, bsm_span_length(text));
}

bsm_assignment bsm_split_option(bsm_context *context, const char *option, const char *text)
{
  const char *equals = text + strcspn(text, "=[");
  if (*equals == '[' && strchr(equals, ']')) /* a label may hold an = */
    equals = strchr(equals, ']');
  equals = strchr(equals, '=');
  if (!equals)
    bsm_fail(context, "%s %s: expected name=value", option, text);
  return (bsm_assignment){copy_trimmed(context, text, equals), equals + 1};
}

static bsm_int input_named(const bsm_loader *loader, const char *option, const char *name)
{
  const bsm_model *model = loader->model;
  const bsm_int input = bsm_find_input(model, name);
  if (input >= 0)
    return input;
  const bsm_int variable = bsm_find_variable(model, name);
  if (variable >= 0 && model->variables[variable].role <= BSM_PREDICTION)
    bsm_fail(loader->context,
             "%s %s: '%s' is an unknown; declare it as data, or hold it with --fix", option, name,
             name);
  bsm_suggestion suggestion = {.word = name};
  for (bsm_int i = 0; i < model->input_count; i++)
    if (model->inputs[i].kind != BSM_LABEL)
      bsm_suggest(&suggestion, model->inputs[i].name);
  bsm_fail(loader->context, "%s %s: the model declares no data named '%s'%s", option, name, name,
           bsm_did_you_mean(loader->context, suggestion.best));
}

static void read_set(bsm_loader *loader, const char *text)
{
  const bsm_assignment set = bsm_split_option(loader->context, "--set", text);
  const bsm_int input = input_named(loader, "--set", set.name);
  loader->bindings[input].option = bsm_read_value(loader->context, "--set", set.name, set.value,
                                                  bsm_reading_of(&loader->model->inputs[input]));
}

/* Only a matrix takes several headers; one of them that holds a comma is put in quotes. */
static void read_column(bsm_loader *loader, const char *text)
{
  bsm_context *context = loader->context;
  const bsm_assignment column = bsm_split_option(context, "--column", text);
  const bsm_int input = input_named(loader, "--column", column.name);
  const char separator = loader->model->inputs[input].rank > 1 ? ',' : '\n';
  const bsm_span list = bsm_span_of(bsm_copy_text(context, column.value, strlen(column.value)));
  bsm_cursor cursor = {list.start, list.end, separator, 1, false};
  const char **headers = NULL;
  size_t count = 0;
  for (bool more = true; more;) {
    bsm_cell cell;
    more = bsm_next_cell(&cursor, &cell);
    const bsm_span header = bsm_cell_text(context, cell);
    *BSM_APPEND(context, headers, count) = copy_trimmed(context, header.start, header.end);
  }
  loader->bindings[input].headers = (bsm_words){headers, count};
}

static bsm_wants list_wants(const bsm_loader *loader, bool by_own_names)
{
  bsm_wants wants = {0};
  for (bsm_int i = 0; i < loader->model->input_count; i++) {
    const bsm_input *input = &loader->model->inputs[i];
    const bsm_words headers = by_own_names ? (bsm_words){0} : loader->bindings[i].headers;
    bsm_want want = {input->name, bsm_reading_of(input), input->kind == BSM_DIMENSION, false,
                     bsm_is_shared(loader->sources->share, input)};
    for (size_t h = 0; h < headers.count; h++) {
      want.name = headers.items[h];
      *BSM_APPEND(loader->context, wants.items, wants.count) = want;
    }
    want.name = input->name;
    want.spread = input->rank == 2;
    if (input->kind != BSM_LABEL && (headers.count == 0 || bsm_holds_text(input)))
      *BSM_APPEND(loader->context, wants.items, wants.count) = want;
  }
  return wants;
}

void bsm_read_sources(bsm_loader *loader)
{
  const bsm_sources *sources = loader->sources;
  for (size_t i = 0; i < sources->set.count; i++)
    read_set(loader, sources->set.items[i]);
  for (size_t i = 0; i < sources->column.count; i++)
    read_column(loader, sources->column.items[i]);
  const bsm_wants wants = list_wants(loader, false);
  loader->sheets = BSM_NEW(loader->context, bsm_sheet *, sources->files.count);
  for (size_t i = 0; i < sources->files.count; i++)
    loader->sheets[i] = bsm_read_sheet(loader->context, sources->files.items[i], sources, &wants);
  if (sources->fallback) {
    const bsm_wants all = list_wants(loader, true);
    const bsm_sources own = {.threads = sources->threads};
    loader->fallback = bsm_read_sheet(loader->context, sources->fallback, &own, &all);
  }
}
