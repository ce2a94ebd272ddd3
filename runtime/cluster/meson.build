# These stay out of the runtime's archive: compiler/cli makes them one of their own.
mpi = dependency('mpi', language: 'c', required: get_option('mpi'))
cluster_sources = files('chains.c', 'densities.c', 'job.c', 'main.c', 'statistics.c')
cluster_header = files('../bsm_cluster.h')
