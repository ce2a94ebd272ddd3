/* The fitted curve of a statement against a predictor, and the bands about it. */
#ifndef BSMC_TREND_H
#define BSMC_TREND_H

#include "report/predictor.h"
#include "report/report.h"

typedef struct {
  Points points;
  Predictor predictor;
  Variable **redrawn; /* their draws were not kept */

  double *x, *y, *censored_y; /* the data; each is in one of the last two, and NaN in the other */
  bool proportions;           /* the outcomes are divided by their numbers of trials */
  bool few;                   /* the predictor has just a few values, which are whole numbers */
  bool averaged;           /* the curve is an average over the rows, which differ in other ways */
  const char *centre_name; /* NULL if the curve has no formula */
  Bands centre, fresh;     /* of the curve, and of new observations */
} Trend;

/* Fills in the rest, given the first three members. */
void trend_compute(Report *report, Trend *trend);

#endif
