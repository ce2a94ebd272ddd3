compiler_sources += files('chains.c', 'check.c', 'contour.c', 'corner.c', 'densities.c', 'fit.c',
  'graph.c', 'histograms.c', 'intervals.c', 'layout.c', 'markup.c', 'page.c',
  'predictor.c', 'prose.c', 'report.c', 'sample.c', 'scale.c', 'svg.c', 'trend.c', 'truth.c')
