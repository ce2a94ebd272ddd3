runtime_sources += files('draws.c', 'fit.c', 'score.c')
# bsmc gives these to the C compiler, for a shared or portable model.
runtime_entry = files('entry.c', 'exports.map')
# Nothing links this; it has the entry checked with the rest of the code.
static_library('entry', 'entry.c', include_directories: runtime_include,
  c_args: host_machine.cpu_family() == 'x86_64' ? '-DBSM_DISPATCH' : [])
