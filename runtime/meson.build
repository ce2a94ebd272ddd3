# Each folder adds to these.
runtime_sources = []
runtime_libraries = [cc.find_library('m'), dependency('threads')]
runtime_objects = []
runtime_include = include_directories('.')
# All that generated code includes.
runtime_headers = files('bsm.h', 'bsm_lanes.h', 'bsm_linear.h', 'bsm_math.h', 'bsm_model.h',
  'bsm_plain.h', 'bsm_plan.h', 'bsm_random.h', 'bsm_vector.h')
# What a program includes to use a shared model.
fit_header = files('bsm_fit.h')

subdir('base')
subdir('math')
subdir('random')
subdir('data')
subdir('samplers')
subdir('results')
subdir('run')
subdir('questions')
subdir('embed')
subdir('cluster')

runtime = static_library('bsm', runtime_sources,
  link_whole: runtime_objects,
  dependencies: runtime_libraries,
  c_args: ['-ffunction-sections', '-fdata-sections', '-fopenmp-simd'],
  cpp_args: ['-ffunction-sections', '-fdata-sections', '-fno-exceptions', '-fno-rtti'],
)
runtime_dep = declare_dependency(link_with: runtime, include_directories: runtime_include,
  dependencies: runtime_libraries)
