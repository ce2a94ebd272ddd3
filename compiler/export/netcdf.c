/* Calls libnetcdf through pointers, and turns its errors into failures of the job. */
#include "export/netcdf.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/session.h"

#define CALLS(X)                                                                                   \
  X(nc_create)                                                                                     \
  X(nc_close)                                                                                      \
  X(nc_def_grp)                                                                                    \
  X(nc_def_dim)                                                                                    \
  X(nc_def_var)                                                                                    \
  X(nc_def_var_chunking)                                                                           \
  X(nc_set_var_chunk_cache)                                                                        \
  X(nc_put_vara_double)                                                                            \
  X(nc_def_var_fill)                                                                               \
  X(nc_put_att_text)                                                                               \
  X(nc_put_var_double)                                                                             \
  X(nc_put_var_string)                                                                             \
  X(nc_strerror)

struct Netcdf {
#define X(call) __typeof__(call) *call;
  CALLS(X)
#undef X
  bsm_context *context;
  const char *path;
  int root, group;
  bool finished;
};

static void check(const Netcdf *file, int status)
{
  if (status != NC_NOERR)
    bsm_fail(file->context, "bsmc: cannot write %s: %s", file->path, file->nc_strerror(status));
}

static void *symbol(bsm_context *context, void *library, const char *name)
{
  void *address = library ? dlsym(library, name) : NULL;
  if (!address)
    bsm_fail(context, "bsmc: NetCDF files need the NetCDF library (Debian's libnetcdf-dev): %s",
             dlerror());
  return address;
}

static void discard(void *argument)
{
  const Netcdf *file = argument;
  if (!file->finished)
    (void)unlink(file->path);
}

/* The library gives one reason for every failure to create a file, and takes a name that looks like
 * an address for one. So it gets the whole path of a file that exists. */
static const char *claim(bsm_context *context, const char *path)
{
  struct stat old;
  if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
    bsm_fail(context, "bsmc: cannot write %s: NetCDF needs an ordinary file", path);
  FILE *file = fopen(path, "w");
  char *whole = session_alloc(PATH_MAX);
  if (!file || fclose(file) != 0 || !realpath(path, whole))
    bsm_fail(context, "bsmc: cannot write %s: %s", path, strerror(errno));
  return whole;
}

Netcdf *netcdf_create(bsm_context *context, const char *path)
{
  Netcdf *file = NEW(Netcdf, .context = context, .path = path);
  void *library = dlopen("libnetcdf.so", RTLD_LAZY);
#define X(call) file->call = symbol(context, library, #call);
  CALLS(X)
#undef X
  const char *whole = claim(context, path);
  bsm_defer(context, discard, file);
  check(file, file->nc_create(whole, NC_NETCDF4 | NC_CLOBBER, &file->root));
  file->group = file->root;
  return file;
}

void netcdf_finish(Netcdf *file)
{
  check(file, file->nc_close(file->root));
  file->finished = true;
}

void netcdf_group(Netcdf *file, const char *name)
{
  check(file, file->nc_def_grp(file->root, name, &file->group));
}

void netcdf_attribute(Netcdf *file, const char *name, const char *text)
{
  check(file, file->nc_put_att_text(file->group, NC_GLOBAL, name, strlen(text), text));
}

int netcdf_dimension(Netcdf *file, const char *name, int64_t length)
{
  int dimension;
  check(file, file->nc_def_dim(file->group, name, (size_t)length, &dimension));
  return dimension;
}

static int define(Netcdf *file, const char *name, const int *dimensions, nc_type type)
{
  int variable;
  check(file,
        file->nc_def_var(file->group, name, type, (int)arrlen(dimensions), dimensions, &variable));
  return variable;
}

void netcdf_numbers(Netcdf *file, const char *name, const int *dimensions, NetcdfType type,
                    const double *values)
{
  static const nc_type TYPES[] = {NC_DOUBLE, NC_INT64, NC_BYTE};
  const int variable = define(file, name, dimensions, TYPES[type]);
  check(file, file->nc_def_var_fill(file->group, variable, NC_NOFILL, NULL));
  if (type == NETCDF_FLAG)
    check(file, file->nc_put_att_text(file->group, variable, "dtype", strlen("bool"), "bool"));
  check(file, file->nc_put_var_double(file->group, variable, values));
}

int netcdf_chunked(Netcdf *file, const char *name, const int *dimensions, const size_t *chunk)
{
  const int variable = define(file, name, dimensions, NC_DOUBLE);
  check(file, file->nc_def_var_fill(file->group, variable, NC_NOFILL, NULL));
  check(file, file->nc_def_var_chunking(file->group, variable, NC_CHUNKED, chunk));
  /* With no room to cache a chunk, each goes straight to the file. */
  check(file, file->nc_set_var_chunk_cache(file->group, variable, 1, 1, 1));
  return variable;
}

void netcdf_slab(Netcdf *file, int variable, const size_t *start, const size_t *count,
                 const double *values)
{
  check(file, file->nc_put_vara_double(file->group, variable, start, count, values));
}

void netcdf_texts(Netcdf *file, const char *name, const int *dimensions, const char *const *texts)
{
  const int variable = define(file, name, dimensions, NC_STRING);
  check(file, file->nc_put_var_string(file->group, variable, (const char **)texts));
}
