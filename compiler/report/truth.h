/* True values, as --truth gives them. */
#ifndef BSMC_TRUTH_H
#define BSMC_TRUTH_H

#include "report/report.h"

/* Adds to the report's truths, from "name=value" or from the path of a JSON file. */
void truth_read(Report *report, const char *argument);

#endif
