/* The figures. Each function gives an stb_ds array of them, or NULL and an excuse in the report. */
#ifndef BSMC_FIGURES_H
#define BSMC_FIGURES_H

#include "report/report.h"

typedef Figure *FigureMaker(Report *report);

FigureMaker figure_graph;
FigureMaker figure_histograms;
FigureMaker figure_intervals;
FigureMaker figure_corner;
FigureMaker figure_fit;
FigureMaker figure_check;
FigureMaker figure_traces;
FigureMaker figure_ranks;
FigureMaker figure_chains; /* traces beside ranks */

static inline Figure *figure_alone(Figure figure)
{
  Figure *figures = NULL;
  arrput(figures, figure);
  return figures;
}

#define NOTHING_SHOWN "No value that varies has its draws kept; --keep chooses which do."

#endif
