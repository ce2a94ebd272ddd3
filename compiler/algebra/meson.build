compiler_sources += files('expr.c', 'functions.c', 'graph.c', 'scope.c', 'substitute.c', 'variable.c')
compiler_sources += files('bounds.c', 'normal.c', 'normal_calls.c', 'range.c', 'simplify.c')
compiler_sources += files('draws.c', 'evaluate.c', 'print.c')
compiler_sources += files('derivative.c')
