compiler_sources += files('arviz.c', 'netcdf.c', 'text.c')
cc.has_header('netcdf.h', required: true)
