/* libFuzzer's entry points. `--TARGET` says which reader is given the bytes. It runs in a folder
 * that run.sh has prepared, and writes its input there for the readers that want a file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "algebra/print.h"
#include "algebra/simplify.h"
#include "answers/loo.h"
#include "cli/translate.h"
#include "emit/c.h"
#include "export/text.h"
#include "import/import.h"
#include "model/read.h"
#include "report/page.h"
#include "results/survey.h"
#include "results/table.h"
#include "runs/inputs.h"

static const char MODEL[] = "data x[n], y[n]\n"
                            "data k[n]: int\n"
                            "data g[n]: label of groups\n"
                            "data X[2, K] = [[1, 2], [3, 4]], s = 1\n"
                            "data w[groups]\n"
                            "a[j] ~ Normal(0, 1) for j in groups\n"
                            "z ~ Categorical([1, 2])\n"
                            "y[i] ~ Normal(a[g[i]] + z * x[i], s) for i in 1..n\n";

/* libFuzzer passes no context. */
static bsm_job *chosen;
static const Model *known; /* MODEL, for as long as the session lasts */

typedef struct {
  const char *bytes; /* with a zero after them */
  size_t size;
} Input;

static void save(const char *path, const char *bytes, size_t size)
{
  (void)remove(path); /* some file systems wait for the disk when a file is overwritten */
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
    abort();
}

/* Sealed, so that an `include` reads no file. */
static const Model *model_of(const char *text)
{
  Diagnostics diag = {0};
  const Source *source = source_from_text("model.bsm", text, &diag);
  const Model *model =
      source ? model_read(NEW(Source, source->path, source->text, .sealed = true), &diag) : NULL;
  (void)diag_render(&diag);
  return model;
}

static const Model *known_model(void)
{
  return known = known ? known : model_of(MODEL);
}

static void fuzz_model(bsm_context *context, void *input)
{
  (void)context;
  const Model *model = model_of(((Input *)input)->bytes);
  if (!model)
    return;
  (void)translate_explain(model);
  (void)emit_c(translate_kernels(model));
}

static void fuzz_bugs(bsm_context *context, void *input)
{
  (void)context;
  Diagnostics diag = {0};
  const Source *source = source_from_text("model.bug", ((Input *)input)->bytes, &diag);
  const Source *translation = source ? import_bugs(source, &(ImportOptions){0}, &diag) : NULL;
  (void)diag_render(&diag);
  if (translation)
    (void)model_of(translation->text);
}

static void fuzz_expression(bsm_context *context, void *input)
{
  (void)context;
  Diagnostics diag = {0};
  const Source *source = source_from_text("query", ((Input *)input)->bytes, &diag);
  const Query *query = source ? model_read_expression(known_model(), source, NULL, &diag) : NULL;
  (void)(query ? print_expr(simplify(query->value)) : diag_render(&diag));
}

static void load(bsm_context *context, const Input *input, const char *path)
{
  save(path, input->bytes, input->size);
  Variable **inputs = NULL;
  each (variable, known_model()->variables)
    if ((*variable)->role == ROLE_INPUT)
      arrput(inputs, *variable);
  /* Half of the files need no values by label, so that they get further without them. */
  if (inputs && input->size % 2)
    (void)arrpop(inputs);
  (void)inputs_load(context, inputs, path);
}

static void fuzz_table(bsm_context *context, void *input)
{
  load(context, input, "data.csv");
}

static void fuzz_dump(bsm_context *context, void *input)
{
  load(context, input, "data.R");
}

static void fuzz_json(bsm_context *context, void *input)
{
  load(context, input, "data.json");
}

static void close_file(void *file)
{
  (void)fclose(file);
}

/* The input is three of a run's files, with a form feed after each of the first two. */
static void fuzz_run(bsm_context *context, void *input)
{
  static const char *const PATHS[] = {"run/run.json", "run/data.json", "run/draws/y.npy"};
  const char *start = ((Input *)input)->bytes, *end = start + ((Input *)input)->size;
  for (int k = 0; k < 3; k++) {
    const char *stop = k < 2 ? memchr(start, '\f', (size_t)(end - start)) : NULL;
    save(PATHS[k], start, (size_t)((stop ? stop : end) - start));
    start = stop ? stop + 1 : end;
  }
  Opened *run = opened_read(context, "run");
  bsm_results *results = &run->saved->results;
  FILE *nowhere = fopen("/dev/null", "w");
  bsm_defer(context, close_file, nowhere);
  bsm_survey(context, results, NULL, bsm_kept_columns(context, results));
  bsm_write_overview(context, &run->saved->record, results, nowhere);
  export_long(context, run->saved, "/dev/null");
  (void)loo_of(run);
  (void)page_write(report_new(run, (ReportOptions){0}));
}

static const struct {
  const char *option;
  bsm_job *job;
} TARGETS[] = {{"--model", fuzz_model}, {"--expression", fuzz_expression},
               {"--table", fuzz_table}, {"--dump", fuzz_dump},
               {"--json", fuzz_json},   {"--run", fuzz_run},
               {"--bugs", fuzz_bugs}};

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
  for (size_t k = 0; k < sizeof TARGETS / sizeof *TARGETS; k++)
    if (*argc > 1 && strcmp((*argv)[1], TARGETS[k].option) == 0)
      chosen = TARGETS[k].job;
  if (!chosen)
    exit(2);
  return 0;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
  if (!known || session_size() > 32 << 20) {
    session_begin();
    known = NULL;
  }
  Input input = {memcpy(session_alloc(size + 1), bytes, size), size};
  bsm_context *context = bsm_context_new(NULL);
  (void)bsm_context_try(context, chosen, &input, &(bsm_error){0});
  bsm_context_free(context);
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
