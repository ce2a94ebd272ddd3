/* Writing a NetCDF-4 file. The library is slow to load, so only this loads it. Every function is
 * called within a job (base/context.h), which fails if the library does. */
#ifndef BSMC_NETCDF_H
#define BSMC_NETCDF_H

#include "base/context.h"

typedef struct Netcdf Netcdf;

/* A flag is what xarray reads as a bool. */
typedef enum { NETCDF_REAL, NETCDF_WHOLE, NETCDF_FLAG } NetcdfType;

/* A file that is not finished is removed when the context is freed. */
Netcdf *netcdf_create(bsm_context *context, const char *path);
void netcdf_finish(Netcdf *file);

/* What follows goes into this new group, or into the root before there is one. */
void netcdf_group(Netcdf *file, const char *name);
void netcdf_attribute(Netcdf *file, const char *name, const char *text);
int netcdf_dimension(Netcdf *file, const char *name, int64_t length);

/* `dimensions` is an stb_ds array. */
void netcdf_numbers(Netcdf *file, const char *name, const int *dimensions, NetcdfType type,
                    const double *values);
/* An array of reals that is stored in chunks of this shape, and written a slab at a time. */
int netcdf_chunked(Netcdf *file, const char *name, const int *dimensions, const size_t *chunk);
void netcdf_slab(Netcdf *file, int variable, const size_t *start, const size_t *count,
                 const double *values);
void netcdf_texts(Netcdf *file, const char *name, const int *dimensions, const char *const *texts);

#endif
