/* Making sources, from files and from strings. */
#include "syntax/load.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

static bool check_encoding(const Source *source, int length, Diagnostics *diag)
{
  Span at = {source, 0, 1, 1, 1};
  while (at.start < length) {
    utf8proc_int32_t code;
    const int size = (int)utf8proc_iterate((const utf8proc_uint8_t *)source->text + at.start,
                                           length - at.start, &code);
    if (size < 0 || code == 0) {
      at.end = at.start + (size < 0);
      diag_error(diag, at, "this is not UTF-8 text");
      diag_hint(diag, "save the model as plain text, encoded as UTF-8");
      return false;
    }
    at.start += size;
    at.line += code == '\n';
    at.column = code == '\n' ? 1 : at.column + 1;
  }
  return true;
}

static const Source *from_bytes(const char *path, const char *bytes, size_t size, Diagnostics *diag)
{
  Source *source = NEW(Source, .path = format("%s", path), "");
  if (size > SOURCE_SIZE_LIMIT) {
    diag_error(diag, (Span){.source = source}, "a model may hold at most %d MiB of text",
               SOURCE_SIZE_LIMIT >> 20);
    diag_hint(diag, "declare long tables as 'data', and keep them in a data file");
    return NULL;
  }
  char *text = session_alloc(size + 1);
  int length = 0;
  for (size_t i = size >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3) ? 3 : 0; i < size; i++) {
    if (bytes[i] != '\r')
      text[length++] = bytes[i];
    else if (i + 1 == size || bytes[i + 1] != '\n')
      text[length++] = '\n';
  }
  source->text = text;
  return check_encoding(source, length, diag) ? source : NULL;
}

const Source *source_from_text(const char *path, const char *text, Diagnostics *diag)
{
  return from_bytes(path, text, strlen(text), diag);
}

const Source *source_load_at(const char *path, Span named_at, Diagnostics *diag)
{
  FILE *file = fopen(path, "rb");
  int error = file ? 0 : errno;
  char *bytes = NULL;
  while (file && !error && !feof(file) && arrlen(bytes) <= SOURCE_SIZE_LIMIT) {
    const size_t before = arrlenu(bytes);
    const size_t count = fread(arraddnptr(bytes, BUFSIZ), 1, BUFSIZ, file);
    error = ferror(file) ? errno : 0;
    arrsetlen(bytes, before + count);
  }
  if (file)
    (void)fclose(file);
  if (!error)
    return from_bytes(path, bytes, arrlenu(bytes), diag);
  diag_error(diag, named_at, "cannot read '%s': %s", path, strerror(error));
  return NULL;
}

const Source *source_load(const char *path, Diagnostics *diag)
{
  return source_load_at(path, (Span){0}, diag);
}

const char *span_text(Span span)
{
  char *out = session_alloc((size_t)(span.end - span.start) + 1);
  const char *text = span.source->text;
  int length = 0;
  bool quoted = false;
  for (int i = span.start; i < span.end; i++) {
    while (!quoted && text[i] == '#' && i < span.end)
      i += (int)strcspn(text + i, "\n");
    if (quoted && text[i] == '\\' && i + 1 < span.end)
      out[length++] = text[i++];
    else if (text[i] == '"')
      quoted = !quoted;
    if (quoted || !strchr(" \t\n", text[i]))
      out[length++] = text[i];
    else if (length && out[length - 1] != ' ')
      out[length++] = ' ';
  }
  return out;
}
