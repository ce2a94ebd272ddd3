/* From a file or an option to a sheet: decoding its text, and choosing its reader. */
#include "data/sheet.h"

#include <iconv.h>

static bsm_span decode(bsm_context *context, const char *name, bsm_span bytes, const char *encoding)
{
  size_t left = bsm_span_length(bytes), room = 4 * left;
  char *text = BSM_NEW(context, char, room + 1), *out = text, *in = (char *)bytes.start;
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1)
    bsm_fail(context, "--encoding %s: no such encoding; `iconv -l` lists them", encoding);
  const size_t result = iconv(converter, &in, &left, &out, &room);
  iconv_close(converter);
  if (result == (size_t)-1)
    bsm_fail(context, "%s, line %zu: the text is not in the --encoding given, %s", name,
             bsm_count_byte((bsm_span){text, out}, '\n') + 1, encoding);
  return (bsm_span){text, out};
}

static bool starts_with(bsm_span text, const char *prefix)
{
  return bsm_span_length(text) >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static void refuse_binary(bsm_context *context, const char *name, bsm_span text)
{
  enum { SAMPLE = 512 };
  const size_t length = bsm_span_length(text);
  if (memchr(text.start, '\0', length < SAMPLE ? length : SAMPLE))
    bsm_fail(
        context,
        "%s is not UTF-8 text. Save a workbook as CSV, and unpack a compressed file; for other "
        "text, name its encoding, as in --encoding utf-16",
        name);
}

/* A table's title may start with a bracket too, as in "[Data]". */
static bool looks_like_json(bsm_span text)
{
  text = bsm_trim(text);
  if (!starts_with(text, "{") && !starts_with(text, "["))
    return false;
  text.start++;
  text = bsm_trim(text);
  return text.start == text.end || strchr("\"{}[]/-0123456789", *text.start);
}

bsm_sheet *bsm_read_sheet(bsm_context *context, const char *path, const bsm_sources *sources,
                          const bsm_wants *wants)
{
  bsm_sheet *sheet = BSM_NEW(context, bsm_sheet, 1);
  sheet->name = strcmp(path, "-") ? bsm_copy_text(context, path, strlen(path)) : "standard input";
  sheet->threads = sources->threads;
  sheet->share = sources->share;
  bsm_span text = bsm_map_file(context, path, &sheet->mapping);
  if (sources->encoding) {
    text = decode(context, sheet->name, text, sources->encoding);
    sheet->mapping = NULL;
  }
  refuse_binary(context, sheet->name, text);
  while (starts_with(text, "\xEF\xBB\xBF"))
    text.start += 3;
  if (bsm_span_length(bsm_trim(text)) == 0)
    bsm_fail(context, "%s is empty", sheet->name);

  const bool named_table = bsm_has_suffix(path, ".csv") || bsm_has_suffix(path, ".tsv");
  if (looks_like_json(text) || bsm_has_suffix(path, ".json"))
    bsm_read_json(context, sheet, text, wants);
  else if (bsm_looks_like_r(text, !named_table && !bsm_has_suffix(path, ".txt")))
    bsm_read_r(context, sheet, text, wants);
  else
    bsm_read_table(context, sheet, text, wants);
  return sheet;
}

bsm_entry *bsm_read_value(bsm_context *context, const char *source, const char *name,
                          const char *text, bsm_reading reading)
{
  bsm_sheet *sheet = BSM_NEW(context, bsm_sheet, 1);
  *sheet = (bsm_sheet){.name = source, .is_value = true, .has_row_keys = true};
  bsm_entry *entry = bsm_entry_new(context, sheet, bsm_span_of(name), reading);
  /* The copy has room to be read past its end. */
  const bsm_span value = bsm_trim(bsm_span_of(bsm_copy_text(context, text, strlen(text))));
  if (value.start == value.end)
    bsm_fail(context, "%s %s: there is no value after the =", source, name);
  if (strchr("[{\"", *value.start) || bsm_span_is(value, "null"))
    bsm_read_json_value(context, entry, value);
  else
    bsm_entry_add_text(context, entry, value);
  return entry;
}
