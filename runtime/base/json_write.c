/* Writing JSON. */
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static void put(bsm_json_writer *writer, const char *text, size_t length)
{
  (void)fwrite_unlocked(text, 1, length, writer->file);
}

static void put_text(bsm_json_writer *writer, const char *text)
{
  put(writer, text, strlen(text));
}

static void new_line(bsm_json_writer *writer)
{
  put_text(writer, "\n");
  for (int i = 0; i < writer->depth; i++)
    put_text(writer, "  ");
}

static void begin_value(bsm_json_writer *writer)
{
  if (!writer->has_key && writer->depth > 0) {
    const bool own_line = writer->depth <= writer->indented;
    if (writer->has_member)
      put_text(writer, own_line ? "," : ", ");
    if (own_line)
      new_line(writer);
  }
  writer->has_key = false;
}

static void end_value(bsm_json_writer *writer)
{
  writer->has_member = true;
  if (writer->depth == 0)
    put_text(writer, "\n");
}

void bsm_json_raw(bsm_json_writer *writer, const char *text, size_t length)
{
  begin_value(writer);
  put(writer, text, length);
  end_value(writer);
}

void bsm_json_open(bsm_json_writer *writer, char bracket)
{
  begin_value(writer);
  put(writer, &bracket, 1);
  writer->depth++;
  writer->has_member = false;
}

void bsm_json_close(bsm_json_writer *writer, char bracket)
{
  writer->depth--;
  if (writer->has_member && writer->depth < writer->indented)
    new_line(writer);
  put(writer, &bracket, 1);
  end_value(writer);
}

static void put_escape(bsm_json_writer *writer, unsigned char c)
{
  if (c == '"' || c == '\\' || c == '\n')
    (void)fprintf(writer->file, "\\%c", c == '\n' ? 'n' : c);
  else
    (void)fprintf(writer->file, "\\u%04x", c < 0x80 ? c : 0xFFFDU);
}

static void put_string(bsm_json_writer *writer, const char *text)
{
  const char *end = text + strlen(text), *plain = text;
  put_text(writer, "\"");
  while (text < end) {
    const unsigned char c = (unsigned char)*text;
    const size_t length = c < ' ' || c == '"' || c == '\\' ? 0 : bsm_utf8_length(text, end);
    text += length;
    if (length == 0) {
      put(writer, plain, (size_t)(text - plain));
      put_escape(writer, c);
      plain = ++text;
    }
  }
  put(writer, plain, (size_t)(end - plain));
  put_text(writer, "\"");
}

bsm_json_writer *bsm_json_key(bsm_json_writer *writer, const char *key)
{
  begin_value(writer);
  put_string(writer, key);
  put_text(writer, ": ");
  writer->has_key = true;
  return writer;
}

void bsm_json_string(bsm_json_writer *writer, const char *text)
{
  begin_value(writer);
  if (text)
    put_string(writer, text);
  else
    put_text(writer, "null");
  end_value(writer);
}

static size_t print_number(double value, char text[BSM_NUMBER_SIZE])
{
  if (isfinite(value))
    return bsm_number_print(value, text);
  const char *infinity = value > 0 ? "1e999" : "-1e999";
  return (size_t)(stpcpy(text, isnan(value) ? "null" : infinity) - text);
}

void bsm_json_number(bsm_json_writer *writer, double value)
{
  char text[BSM_NUMBER_SIZE];
  bsm_json_raw(writer, text, print_number(value, text));
}

void bsm_json_integer(bsm_json_writer *writer, int64_t value)
{
  char text[BSM_NUMBER_SIZE];
  bsm_json_raw(writer, text, (size_t)snprintf(text, sizeof text, "%" PRId64, value));
}

void bsm_json_bool(bsm_json_writer *writer, bool value)
{
  const char *text = value ? "true" : "false";
  bsm_json_raw(writer, text, strlen(text));
}

void bsm_json_numbers(bsm_json_writer *writer, const double *values, size_t count)
{
  char buffer[32 << 10];
  size_t used = 0;
  begin_value(writer);
  buffer[used++] = '[';
  for (size_t i = 0; i < count; i++) {
    if (used > sizeof buffer - BSM_NUMBER_SIZE - 2) {
      put(writer, buffer, used);
      used = 0;
    }
    used += print_number(values[i], buffer + used);
    buffer[used++] = ',';
  }
  used -= count > 0;
  buffer[used++] = ']';
  put(writer, buffer, used);
  end_value(writer);
}

void bsm_json_write(bsm_json_writer *writer, const bsm_json *value)
{
  const bool object = value->type == BSM_JSON_OBJECT;
  switch (value->type) {
  case BSM_JSON_NULL: bsm_json_string(writer, NULL); break;
  case BSM_JSON_BOOL: bsm_json_bool(writer, value->number != 0); break;
  case BSM_JSON_NUMBER: bsm_json_raw(writer, value->text, strlen(value->text)); break;
  case BSM_JSON_STRING: bsm_json_string(writer, value->text); break;
  case BSM_JSON_ARRAY:
  case BSM_JSON_OBJECT:
    bsm_json_open(writer, object ? '{' : '[');
    for (size_t i = 0; i < value->count; i++)
      bsm_json_write(object ? bsm_json_key(writer, value->items[i].key) : writer, &value->items[i]);
    bsm_json_close(writer, object ? '}' : ']');
    break;
  }
}
