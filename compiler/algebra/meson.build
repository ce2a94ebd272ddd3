compiler_sources += files('expr.c', 'functions.c', 'graph.c', 'scope.c', 'substitute.c', 'variable.c')
