compiler_sources += files('access.c', 'arrays.c', 'branch.c', 'builtins.c', 'calls.c',
  'components.c', 'declare.c', 'density.c', 'expression.c', 'inputs.c', 'law.c', 'matrices.c',
  'mentions.c', 'order.c', 'predictions.c', 'probability.c', 'read.c', 'recurrence.c', 'region.c', 'rescope.c',
  'sample.c', 'schedule.c', 'statements.c', 'tails.c', 'value.c', 'variables.c')
