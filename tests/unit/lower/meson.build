unit_tests += [['lower_lanes', files('lanes_test.c'), runtime_dep]]
lane_widths = {'native': ['-march=native']}
if host_machine.cpu_family() == 'x86_64'
  lane_widths += {'avx2': ['-march=native', '-mno-avx512f']}
endif
foreach name, flags : lane_widths
  unit_tests += [['lower_lanes_' + name, files('lanes_test.c'),
    declare_dependency(compile_args: flags, dependencies: runtime_dep)]]
endforeach

# The kernels that these compile call the runtime that is linked into the test itself.
rig = declare_dependency(sources: files('rig.c', '../passes/interpret.c'),
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  link_args: '-rdynamic', dependencies: [compiler_dep, cc.find_library('dl')])
foreach name : ['cases', 'random']
  unit_tests += [['lower_' + name, files(name + '_test.c'), rig]]
endforeach
