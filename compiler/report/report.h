/* What the figures of one run share: the values that they show, and any true values. Everything in
 * this folder runs within a job of the run's context, which it fails on a wrong option. */
#ifndef BSMC_REPORT_H
#define BSMC_REPORT_H

#include "report/svg.h"
#include "runs/opened.h"

typedef struct {
  const char **show;     /* each is a list such as "mu,a[2,3]" */
  const char **truths;   /* each is "name=value", or the path of a JSON file */
  const char *predictor; /* or NULL */
} ReportOptions;

/* One kept element. */
typedef struct {
  const char *name;
  const bsm_series *series;
  int64_t column;
  bool whole;
  double *draws; /* the report's `length` from each chain, chain after chain */
  double *sorted;
  Extent extent; /* worth showing, with the true value */
  double truth;  /* or NaN */
} Shown;

typedef struct {
  char *key;
  double value;
} Truth;

typedef struct {
  Opened *run;
  ReportOptions options;
  int64_t length, stride; /* figures use every stride-th draw of each chain */
  Shown *shown;
  int64_t kept;              /* how many elements might have been shown */
  const bsm_series **arrays; /* for intervals */
  Truth *truths;             /* an stb_ds map, by the names of elements */
  const char *excuse;        /* why the last figure that was asked for was not drawn */
  bool expected;             /* a reader would miss that figure */
} Report;

Report *report_new(Opened *run, ReportOptions options);
Shown report_value(const Report *report, const bsm_series *series, int64_t column);
/* Which of the run's draws is the k-th of a Shown's. */
int64_t report_draw(const Report *report, int64_t k);
double report_truth(const Report *report, const char *element); /* or NaN */
/* Notes the excuse, and gives NULL. */
Figure *report_excuse(Report *report, const char *excuse);
/* A sentence for a caption, on the variables that were drawn afresh; "" if none was. */
const char *report_redrawn(Variable **variables);

/* Whether a figure that has used `done` draws may use more. Work is counted by the evaluator from
 * `start`, and never by the clock, so that a run always gives the same page. */
bool report_affords(const Report *report, int64_t start, int64_t done);
/* The k-th of a sequence of draws whose every beginning is spread over the run. */
int64_t report_scattered(const Report *report, int64_t k);

#endif
