runtime_sources += files('draws.c', 'fit.c', 'score.c')
# bsmc gives these to the C compiler, for a shared or portable model.
runtime_entry = files('entry.c', 'exports.map')
