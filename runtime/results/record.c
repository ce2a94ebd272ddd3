/* Writes a run as JSON. docs/saved-runs.md describes the members, and saved.c reads them back. */
#include "results/record.h"

#include "base/context.h"
#include "results/npy.h"
#include "results/survey.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *const bsm_ending_names[] = {"finished", "running", "interrupted", "out of time", NULL};
const char *const bsm_role_names[] = {"unknown",  "prediction", "named",
                                      "reported", "observed",   NULL};
const char *const bsm_type_names[] = {"real", "int", "bool", "size", NULL};

const bsm_figure bsm_figures[] = {
    {"mean", offsetof(bsm_summary, mean)},         {"sd", offsetof(bsm_summary, sd)},
    {"q2.5", offsetof(bsm_summary, lower)},        {"q50", offsetof(bsm_summary, median)},
    {"q97.5", offsetof(bsm_summary, upper)},       {"mcse", offsetof(bsm_summary, mcse)},
    {"ess_bulk", offsetof(bsm_summary, ess_bulk)}, {"ess_tail", offsetof(bsm_summary, ess_tail)},
    {"rhat", offsetof(bsm_summary, rhat)},         {NULL, 0},
};

static void write_figure(bsm_json_writer *w, double value)
{
  bsm_json_number(w, isfinite(value) ? value : NAN);
}

static void write_words(bsm_json_writer *w, bsm_words words)
{
  bsm_json_open(w, '[');
  for (size_t i = 0; i < words.count; i++)
    bsm_json_string(w, words.items[i]);
  bsm_json_close(w, ']');
}

static void write_digest(bsm_json_writer *w, uint64_t digest)
{
  char text[17];
  snprintf(text, sizeof text, "%016" PRIx64, digest);
  bsm_json_string(w, text);
}

void bsm_write_variables(bsm_context *context, const bsm_results *results, bsm_json_writer *writer)
{
  bsm_json_open(bsm_json_key(writer, "variables"), '{');
  for (bsm_int s = 0; s < results->series_count; s++) {
    const bsm_series *series = &results->series[s];
    for (bsm_int column = 0; column < series->width; column++) {
      if (!bsm_column_exists(series, column))
        continue;
      const char *summary = (const char *)&series->summaries[column];
      bsm_json_open(bsm_json_key(writer, bsm_column_name(context, series, column)), '{');
      for (const bsm_figure *figure = bsm_figures; figure->key; figure++)
        write_figure(bsm_json_key(writer, figure->key),
                     *(const double *)(summary + figure->offset));
      bsm_json_close(writer, '}');
    }
  }
  bsm_json_close(writer, '}');
}

bsm_int bsm_record_acceptances(const bsm_record *record, const bsm_results *results)
{
  return strcmp(record->method, "rejection") == 0 ? results->chains * results->length : 0;
}

static void write_sampler(bsm_json_writer *w, const bsm_record *record, bsm_int acceptances)
{
  bsm_json_open(w, '{');
  bsm_json_string(bsm_json_key(w, "method"), record->method);
  bsm_json_string(bsm_json_key(w, "reasons"), record->reasons);
  bsm_json_integer(bsm_json_key(w, "attempt"), record->attempt);
  bsm_json_integer(bsm_json_key(w, "thin"), record->thin);
  bsm_json_number(bsm_json_key(w, "planned_ess"), record->planned_ess);
  bsm_json_integer(bsm_json_key(w, "warmup_evaluations"), record->warmup_evaluations);
  bsm_json_integer(bsm_json_key(w, "evaluations"), record->evaluations);
  bsm_json_integer(bsm_json_key(w, "divergences"), record->divergences);
  if (record->discarded > 0)
    bsm_json_integer(bsm_json_key(w, "discarded"), record->discarded);
  if (acceptances > 0) {
    bsm_json_integer(bsm_json_key(w, "proposals"), record->evaluations);
    bsm_json_integer(bsm_json_key(w, "acceptances"), acceptances);
  }
  bsm_json_close(w, '}');
}

static void write_diagnostics(bsm_json_writer *w, const bsm_record *record, bsm_worst worst)
{
  bsm_json_open(w, '{');
  bsm_json_string(bsm_json_key(w, "ending"), bsm_ending_names[record->ending]);
  bsm_json_bool(bsm_json_key(w, "trusted"), record->trusted);
  write_figure(bsm_json_key(w, "least_ess"), worst.ess);
  write_figure(bsm_json_key(w, "greatest_rhat"), worst.rhat);
  write_words(bsm_json_key(w, "warnings"), record->warnings);
  bsm_json_close(w, '}');
}

static void write_outcome(bsm_context *context, bsm_json_writer *w, const bsm_record *record,
                          const bsm_results *results)
{
  bsm_json_integer(bsm_json_key(w, "seed"), record->choices.seed);
  bsm_json_integer(bsm_json_key(w, "chains"), results->chains);
  bsm_json_integer(bsm_json_key(w, "draws"), results->length);
  write_sampler(bsm_json_key(w, "sampler"), record, bsm_record_acceptances(record, results));
  write_diagnostics(bsm_json_key(w, "diagnostics"), record,
                    bsm_worst_of(results, bsm_kept_columns(context, results)));
  write_words(bsm_json_key(w, "posterior"), record->posterior);
  bsm_write_variables(context, results, w);
}

void bsm_write_result(bsm_context *context, const bsm_record *record, const bsm_results *results,
                      FILE *file)
{
  bsm_json_writer w = {.file = file, .indented = 2};
  bsm_json_open(&w, '{');
  write_outcome(context, &w, record, results);
  bsm_json_close(&w, '}');
}

static void write_choices(bsm_json_writer *w, const bsm_choices *choices)
{
  bsm_json_open(w, '{');
  bsm_json_number(bsm_json_key(w, "ess"), choices->ess);
  bsm_json_integer(bsm_json_key(w, "draws"), choices->draws);
  bsm_json_integer(bsm_json_key(w, "warmup"), choices->warmup);
  bsm_json_integer(bsm_json_key(w, "thin"), choices->thin);
  bsm_json_string(bsm_json_key(w, "method"), choices->method);
  write_words(bsm_json_key(w, "keep"), choices->keep);
  write_words(bsm_json_key(w, "fix"), choices->fix);
  write_words(bsm_json_key(w, "init"), choices->init);
  if (choices->proposal.count > 0)
    write_words(bsm_json_key(w, "proposal"), choices->proposal);
  bsm_json_bool(bsm_json_key(w, "prior_only"), choices->prior_only);
  bsm_json_close(w, '}');
}

static void write_axes(bsm_json_writer *w, const bsm_series *series)
{
  bsm_json_open(w, '[');
  for (bsm_int a = 0; a < series->shape.rank; a++) {
    const bsm_extent *axis = &series->shape.axes[a];
    bsm_json_open(w, '{');
    bsm_json_string(bsm_json_key(w, "name"), series->axis_names[a]);
    bsm_json_integer(bsm_json_key(w, "first"), axis->lo);
    bsm_json_integer(bsm_json_key(w, "length"), axis->extent);
    if (axis->labels)
      write_words(bsm_json_key(w, "labels"), (bsm_words){axis->labels, axis->extent});
    bsm_json_close(w, '}');
  }
  bsm_json_close(w, ']');
}

static void write_array(bsm_context *context, bsm_json_writer *w, const bsm_results *results,
                        bsm_int index)
{
  const bsm_series *series = &results->series[index];
  bsm_json_open(bsm_json_key(w, series->name), '{');
  bsm_json_string(bsm_json_key(w, "role"), bsm_role_names[series->role]);
  bsm_json_string(bsm_json_key(w, "type"), bsm_type_names[series->type]);
  bsm_json_string(bsm_json_key(w, "file"),
                  series->kept ? bsm_npy_path(context, series->name, index) : NULL);
  bsm_json_bool(bsm_json_key(w, "exact"), series->exact);
  write_axes(bsm_json_key(w, "axes"), series);
  if (series->elements) {
    bsm_json_open(bsm_json_key(w, "elements"), '[');
    for (bsm_int column = 0; column < series->width; column++)
      bsm_json_integer(w, series->elements[column]);
    bsm_json_close(w, ']');
  } else if (series->shape.defined) {
    bsm_json_open(bsm_json_key(w, "undefined"), '[');
    for (bsm_int column = 0; column < series->width; column++)
      if (!bsm_column_exists(series, column))
        bsm_json_integer(w, column);
    bsm_json_close(w, ']');
  }
  bsm_json_close(w, '}');
}

static void write_includes(bsm_json_writer *w, const bsm_record *record)
{
  bsm_json_open(w, '[');
  for (bsm_int k = 0; k < record->include_count; k++) {
    bsm_json_open(w, '{');
    bsm_json_string(bsm_json_key(w, "name"), record->includes[k].name);
    bsm_json_string(bsm_json_key(w, "text"), record->includes[k].text);
    bsm_json_close(w, '}');
  }
  bsm_json_close(w, ']');
}

void bsm_write_record(bsm_context *context, const bsm_record *record, const bsm_results *results,
                      FILE *file)
{
  bsm_json_writer w = {.file = file, .indented = 2};
  bsm_json_open(&w, '{');
  bsm_json_string(bsm_json_key(&w, "format"), "bsm run");
  bsm_json_integer(bsm_json_key(&w, "format_version"), BSM_FORMAT_VERSION);
  bsm_json_string(bsm_json_key(&w, "compiler_version"), record->version);
  bsm_json_string(bsm_json_key(&w, "model_file"), record->model_file);
  bsm_json_string(bsm_json_key(&w, "model_text"), record->model_text);
  if (record->include_count > 0)
    write_includes(bsm_json_key(&w, "includes"), record);
  write_digest(bsm_json_key(&w, "data_digest"), record->data_digest);
  write_digest(bsm_json_key(&w, "observed_digest"), record->observed_digest);
  write_choices(bsm_json_key(&w, "options"), &record->choices);
  bsm_json_open(bsm_json_key(&w, "arrays"), '{');
  for (bsm_int s = 0; s < results->series_count; s++)
    write_array(context, &w, results, s);
  bsm_json_close(&w, '}');
  write_outcome(context, &w, record, results);
  bsm_json_close(&w, '}');
}

bool bsm_record_is_of(const bsm_record *record, const bsm_model *model)
{
  bool same =
      strcmp(record->model_text, model->text) == 0 && record->include_count == model->include_count;
  for (bsm_int k = 0; same && k < model->include_count; k++)
    same = strcmp(record->includes[k].text, model->includes[k].text) == 0;
  return same;
}
