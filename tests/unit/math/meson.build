oracles = [runtime_dep, dependency('libRmath'), dependency('gsl')]
foreach name : ['dense', 'draws', 'family', 'gaussian', 'pool', 'shortcut', 'special', 'squares']
  unit_tests += [['math_' + name, files(name + '_test.c'), oracles]]
endforeach
