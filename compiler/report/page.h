/* The report: one page of HTML, with no scripts, that needs no other file. */
#ifndef BSMC_PAGE_H
#define BSMC_PAGE_H

#include "report/report.h"

const char *page_write(Report *report);

#endif
