/* Users' text in HTML and SVG. */
#ifndef BSMC_MARKUP_H
#define BSMC_MARKUP_H

#include <stdint.h>

/* Safe in an element or a quoted attribute. What XML forbids, or is not UTF-8, becomes U+FFFD. */
const char *markup_escape(const char *text);
/* About how wide the text is, in a sans-serif font of this size. */
double markup_width(const char *text, double size);
/* The text, with an ellipsis in its middle if it would be wider than `room`. It is not escaped. */
const char *markup_shorten(const char *text, double size, double room);
/* "12,573". */
const char *markup_count(int64_t count);

#endif
