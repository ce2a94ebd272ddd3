foreach name : ['derivative', 'random', 'work']
  unit_tests += [['passes_' + name, files(name + '_test.c', 'bench.c', 'interpret.c'), compiler_dep]]
endforeach
