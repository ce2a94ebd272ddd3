/* The parts of the page that are words and tables, as HTML. */
#ifndef BSMC_PROSE_H
#define BSMC_PROSE_H

#include "report/report.h"

void prose_verdict(Text *out, const Report *report);
void prose_model(Text *out, const Report *report);
void prose_summary(Text *out, const Report *report);
void prose_updates(Text *out, const Report *report);

#endif
