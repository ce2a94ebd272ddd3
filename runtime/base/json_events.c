/* Feeds YAJL in pieces, so that bare NaN can be respelt and an array can be taken over. */
#include "base/json_events.h"

#include "base/context.h"

#include <yajl/yajl_parse.h>

typedef struct {
  bsm_context *context;
  const char *name;
  bsm_span text;
  const bsm_json_events *events;
  void *reader;
  yajl_handle parser;
  const char *fed;
  int depth;
  bool just_opened; /* the latest event was the start of an array */
} Stream;

static int on_value(Stream *s, bsm_json_type type, bsm_span text)
{
  s->just_opened = type == BSM_JSON_ARRAY;
  s->events->value(s->reader, type, text);
  return 1;
}

static int on_null(void *s)
{
  return on_value(s, BSM_JSON_NULL, bsm_span_of("null"));
}

static int on_bool(void *s, int value)
{
  return on_value(s, BSM_JSON_BOOL, bsm_span_of(value ? "true" : "false"));
}

static int on_number(void *s, const char *text, size_t length)
{
  return on_value(s, BSM_JSON_NUMBER, (bsm_span){text, text + length});
}

static int on_string(void *s, const unsigned char *text, size_t length)
{
  return on_value(s, BSM_JSON_STRING, (bsm_span){(const char *)text, (const char *)text + length});
}

static int on_key(void *stream, const unsigned char *text, size_t length)
{
  Stream *s = stream;
  s->events->key(s->reader, (bsm_span){(const char *)text, (const char *)text + length});
  return 1;
}

static int on_open(Stream *s, bsm_json_type type)
{
  if (++s->depth > BSM_JSON_MAX_DEPTH)
    bsm_fail(s->context, "%s: the JSON is nested more than %d deep", s->name, BSM_JSON_MAX_DEPTH);
  return on_value(s, type, bsm_span_of(""));
}

static int on_object(void *s)
{
  return on_open(s, BSM_JSON_OBJECT);
}

static int on_array(void *s)
{
  return on_open(s, BSM_JSON_ARRAY);
}

static int on_close(void *stream)
{
  Stream *s = stream;
  s->depth--;
  s->just_opened = false;
  s->events->close(s->reader);
  return 1;
}

_Noreturn static void complain(const Stream *s, const char *place)
{
  unsigned char *message = yajl_get_error(s->parser, 0, NULL, 0);
  const char *colon = strstr((const char *)message, ": ");
  const bsm_span reason = bsm_trim(bsm_span_of(colon ? colon + 2 : (const char *)message));
  const char *line = place;
  while (line > s->text.start && line[-1] != '\n')
    line--;
  bsm_error_add(bsm_context_error(s->context), "%s, line %zu, column %td: not valid JSON: %.*s",
                s->name, bsm_count_byte((bsm_span){s->text.start, line}, '\n') + 1,
                place - line + (place == line), (int)bsm_span_length(reason), reason.start);
  yajl_free_error(s->parser, message);
  bsm_abandon(s->context);
}

static void feed_to(Stream *s, const char *end)
{
  if (yajl_parse(s->parser, (const unsigned char *)s->fed, (size_t)(end - s->fed)))
    complain(s, s->fed + yajl_get_bytes_consumed(s->parser));
  s->fed = end;
}

/* If `word` is at `place`, YAJL gets `meaning` instead. It returns where to look next. */
static const char *respell(Stream *s, const char *place, const char *word, const char *meaning)
{
  const size_t length = strlen(word);
  if ((size_t)(s->text.end - place) < length || memcmp(place, word, length) != 0)
    return place + 1;
  feed_to(s, place);
  if (yajl_parse(s->parser, (const unsigned char *)meaning, strlen(meaning)))
    complain(s, place);
  s->fed = place + length;
  return s->fed;
}

static const char *offer_array(Stream *s, const char *bracket)
{
  if (!s->events->shortcut)
    return bracket + 1;
  feed_to(s, bracket);
  s->just_opened = false;
  feed_to(s, bracket + 1);
  const char *closing = s->just_opened ? s->events->shortcut(s->reader, bracket) : NULL;
  if (closing)
    s->fed = closing;
  return s->fed;
}

static const char *after_string(const char *quote, const char *end)
{
  const char *p = quote + 1;
  while (p < end && *p != '"')
    p += *p == '\\' && p + 1 < end ? 2 : 1;
  return p + (p < end);
}

static const char *after_comment(const char *slash, const char *end)
{
  if (end - slash < 2 || (slash[1] != '/' && slash[1] != '*'))
    return slash + 1;
  const char *closing = slash[1] == '/' ? "\n" : "*/";
  const char *found = memmem(slash + 2, (size_t)(end - slash - 2), closing, strlen(closing));
  return found ? found + strlen(closing) : end;
}

static void free_parser(void *parser)
{
  yajl_free(parser);
}

void bsm_json_stream(bsm_context *context, const char *name, bsm_span text,
                     const bsm_json_events *events, void *reader)
{
  static const yajl_callbacks callbacks = {on_null,   on_bool,   NULL,      NULL,
                                           on_number, on_string, on_object, on_key,
                                           on_close,  on_array,  on_close};
  Stream s = {context, name, text, events, reader, .fed = text.start};
  s.parser = yajl_alloc(&callbacks, NULL, &s);
  bsm_defer(context, free_parser, s.parser);
  yajl_config(s.parser, yajl_allow_comments, 1);
  yajl_config(s.parser, yajl_allow_multiple_values, 1);
  yajl_config(s.parser, yajl_dont_validate_strings, 1);
  for (const char *p = text.start; p < text.end;) {
    switch (*p) {
    case '"': p = after_string(p, text.end); break;
    case '/': p = after_comment(p, text.end); break;
    case '[': p = offer_array(&s, p); break;
    case 'N': p = respell(&s, p, "NaN", "null"); break;
    case 'I': p = respell(&s, p, "Infinity", "1e999 "); break;
    default: p++;
    }
  }
  feed_to(&s, text.end);
  if (yajl_complete_parse(s.parser))
    complain(&s, text.end);
  if (s.depth > 0)
    bsm_fail(context, "%s: not valid JSON: it ends before its brackets are closed", name);
}
