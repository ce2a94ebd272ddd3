/* Reading a small JSON document as a tree. */
#include "base/context.h"
#include "base/json_events.h"
#include "base/number.h"

#include <math.h>

typedef struct {
  bsm_context *context;
  bsm_json *open[BSM_JSON_MAX_DEPTH + 1];
  int depth;
  const char *key;
} Builder;

static void add_value(void *builder, bsm_json_type type, bsm_span text)
{
  Builder *b = builder;
  bsm_json *parent = b->open[b->depth];
  bsm_json *value = BSM_APPEND(b->context, parent->items, parent->count);
  *value = (bsm_json){.type = type, .key = b->key, .number = NAN};
  b->key = NULL;
  if (type == BSM_JSON_ARRAY || type == BSM_JSON_OBJECT)
    b->open[++b->depth] = value;
  if (type == BSM_JSON_STRING || type == BSM_JSON_NUMBER)
    value->text = bsm_copy_text(b->context, text.start, bsm_span_length(text));
  if (type == BSM_JSON_NUMBER)
    bsm_number_scan(text.start, text.end, '.', &value->number);
  if (type == BSM_JSON_BOOL)
    value->number = bsm_span_is(text, "true");
}

static void add_key(void *builder, bsm_span text)
{
  Builder *b = builder;
  b->key = bsm_copy_text(b->context, text.start, bsm_span_length(text));
}

static void close_value(void *builder)
{
  ((Builder *)builder)->depth--;
}

const bsm_json *bsm_json_parse(bsm_context *context, const char *name, const char *text,
                               size_t length)
{
  static const bsm_json_events events = {add_value, add_key, close_value, NULL};
  bsm_json all = {0};
  Builder builder = {.context = context, .open = {&all}};
  bsm_json_stream(context, name, (bsm_span){text, text + length}, &events, &builder);
  if (all.count != 1)
    bsm_fail(context, "%s: not valid JSON: it holds %zu values, not one", name, all.count);
  return all.items;
}

const bsm_json *bsm_json_get(const bsm_json *object, const char *key)
{
  if (!object || object->type != BSM_JSON_OBJECT)
    return NULL;
  for (size_t i = 0; i < object->count; i++)
    if (strcmp(object->items[i].key, key) == 0)
      return &object->items[i];
  return NULL;
}
