/* Version 1.0 of NumPy's format: a prefix, a padded description, and the values in C order. */
#include "results/npy.h"

#include "base/context.h"
#include "base/file.h"
#include "results/shelf.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "saved draws are little-endian");
_Static_assert(sizeof(bsm_step) == 16, "a step is saved as it lies in memory");

enum { MAGIC_SIZE = 8, PREFIX_SIZE = 10, ALIGNMENT = 64, HEADER_ROOM = 512, LONGEST_NAME = 200 };

static const char magic[MAGIC_SIZE] = "\x93NUMPY\x01\x00";

const char *bsm_npy_path(bsm_context *context, const char *name, bsm_int series)
{
  bool plain = *name && strlen(name) <= LONGEST_NAME;
  for (const unsigned char *c = (const unsigned char *)name; *c; c++)
    plain &= *c >= 0x80 || *c == '_' || (*c >= '0' && *c <= '9') ||
             ((*c | 0x20) >= 'a' && (*c | 0x20) <= 'z');
  return plain ? bsm_format(context, "draws/%s.npy", name)
               : bsm_format(context, "draws/variable-%" PRId64 ".npy", series + 1);
}

static size_t row_size(const bsm_results *results, bsm_int series)
{
  return series == BSM_STEPS ? sizeof(bsm_step) : results->series[series].width * sizeof(double);
}

static size_t describe(const bsm_results *results, bsm_int index, char *text)
{
  const char *type = index == BSM_STEPS
                         ? "[('log_density', '<f8'), ('acceptance', '<f4'), "
                           "('evaluations', '<u2'), ('depth', '|u1'), ('divergent', '|b1')]"
                         : "'<f8'";
  int length =
      sprintf(text, "{'descr': %s, 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64, type,
              results->chains, results->length);
  if (index != BSM_STEPS) {
    const bsm_series *series = &results->series[index];
    for (bsm_int a = 0; a < (series->elements ? 1 : series->shape.rank); a++)
      length += sprintf(text + length, ", %" PRId64,
                        series->elements ? series->width : series->shape.axes[a].extent);
  }
  return length + sprintf(text + length, "), }");
}

static size_t make_header(const bsm_results *results, bsm_int series, char *header)
{
  const size_t used = PREFIX_SIZE + describe(results, series, header + PREFIX_SIZE);
  const size_t size = (used + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
  const uint16_t rest = size - PREFIX_SIZE;
  memcpy(header, magic, MAGIC_SIZE);
  memcpy(header + MAGIC_SIZE, &rest, sizeof rest);
  memset(header + used, ' ', size - used);
  header[size - 1] = '\n';
  return size;
}

static bool write_shelved(int file, size_t *offset, bsm_shelved draws)
{
  const bsm_int width = draws.results->series[draws.series].width, length = draws.block->length;
  const size_t size = (size_t)(width * length) * sizeof(double);
  double *columns = malloc(2 * size + 1);
  bool written = columns && bsm_shelf_read(draws, 0, width, columns, length);
  if (written) {
    double *rows = columns + width * length;
    bsm_transpose(columns, width, length, length, rows, width);
    written = bsm_append_bytes(file, offset, rows, size);
  }
  free(columns);
  return written;
}

bool bsm_npy_write(int file, const bsm_results *results, bsm_int series)
{
  char header[HEADER_ROOM];
  size_t offset = 0;
  bool written = bsm_append_bytes(file, &offset, header, make_header(results, series, header));
  const size_t row = row_size(results, series);
  for (bsm_int chain = 0; chain < results->chains; chain++)
    for (bsm_int b = 0; written && b < results->block_count; b++) {
      const bsm_block *block = &results->blocks[b];
      if (series != BSM_STEPS && !block->values) {
        written = write_shelved(file, &offset, (bsm_shelved){results, block, series, chain});
        continue;
      }
      const char *values =
          series == BSM_STEPS ? (char *)block->steps : (char *)block->values[series];
      written = bsm_append_bytes(file, &offset, values + chain * block->length * row,
                                 bsm_block_filled(results, block) * row);
    }
  return written;
}

const void *bsm_npy_values(bsm_span file, const bsm_results *results, bsm_int series)
{
  char description[HEADER_ROOM];
  const size_t length = describe(results, series, description);
  const size_t size = file.end - file.start;
  if (size < PREFIX_SIZE + length || memcmp(file.start, magic, MAGIC_SIZE) != 0 ||
      memcmp(file.start + PREFIX_SIZE, description, length) != 0)
    return NULL;
  uint16_t rest;
  memcpy(&rest, file.start + MAGIC_SIZE, sizeof rest);
  const size_t header = PREFIX_SIZE + rest;
  size_t bytes;
  if (__builtin_mul_overflow(results->chains * results->length, row_size(results, series), &bytes))
    return NULL;
  const bool fits = header % sizeof(double) == 0 && header <= size && size - header == bytes;
  return fits ? file.start + header : NULL;
}
