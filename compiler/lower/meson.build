compiler_sources += files(
  'accumulate.c', 'analysis.c', 'arithmetic.c', 'batch.c', 'binder.c', 'branch.c', 'carry.c', 'code.c',
  'expression.c', 'layout.c', 'loop.c', 'lower.c', 'memory.c', 'names.c', 'rows.c', 'statement.c',
  'tables.c', 'tidy.c', 'unroll.c', 'uses.c', 'values.c', 'whole.c',
)
