/* Reading JSON as a stream of events. Beyond the standard, it takes comments, several values in a
 * row, and NaN and Infinity as Python writes them. Strings are not checked to be UTF-8. */
#ifndef BSM_JSON_EVENTS_H
#define BSM_JSON_EVENTS_H

#include "base/json.h"
#include "base/text.h"

enum { BSM_JSON_MAX_DEPTH = 200 };

typedef struct {
  /* A string's or a number's text, "true" or "false", or "null"; or the start of an array or an
   * object. The text lasts only for the call. */
  void (*value)(void *reader, bsm_json_type type, bsm_span text);
  void (*key)(void *reader, bsm_span text);
  void (*close)(void *reader);
  /* Optional. Called just after an array has started at `bracket`. It may deal with the contents
   * itself, and return the place of the closing bracket; otherwise it returns NULL. */
  const char *(*shortcut)(void *reader, const char *bracket);
} bsm_json_events;

/* Call it within a job (base/context.h). `name` is for the message if it fails. */
void bsm_json_stream(bsm_context *context, const char *name, bsm_span text,
                     const bsm_json_events *events, void *reader);

#endif
