/* The inner loop of loading: plain decimals such as -12.345, eight digits at a time. */
#ifndef BSM_DECIMAL_H
#define BSM_DECIMAL_H

#include "base/text.h"

#include <stdint.h>

/* Appends up to eight digits at `text` to `number`, and returns how many there were. */
static inline int bsm_take_digits(const char *text, uint64_t *number)
{
  static const uint64_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  uint64_t word = 0;
  memcpy(&word, text, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  word ^= 0x3030303030303030U;
  const uint64_t others = (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
  const int count = others ? __builtin_ctzll(others) / 8 : 8;
  if (count == 0)
    return 0;
  word <<= 64 - 8 * count;
  /* Digits are merged into pairs, then fours, then all eight. */
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
  word = (word * 10000 + (word >> 32)) & 0xFFFFFFFFU;
  *number = *number * scales[count] + word;
  return count;
}

/* Returns where the digits end, or NULL if the number needs bsm_number_scan. An exponent, or more
 * decimals than 16, are left unread. It may read 16 bytes past a byte that is no digit. */
static inline const char *bsm_scan_decimal(const char *text, char point, double *value)
{
  static const double powers[] = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                  1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
  static const double signs[] = {1, -1};
  const int negative = *text == '-';
  const char *first = text + negative, *p = first;
  uint64_t number = 0;
  for (; bsm_is_digit(*p); p++)
    number = number * 10 + (uint64_t)(*p - '0');
  const ptrdiff_t whole = p - first;
  int decimals = 0;
  if (*p == point) {
    decimals = bsm_take_digits(p + 1, &number);
    if (decimals == 8)
      decimals += bsm_take_digits(p + 9, &number);
    p += decimals + (decimals > 0);
  }
  if (whole == 0 || whole + decimals > 19 || number > (uint64_t)1 << 53)
    return NULL;
  /* Both are exact, so the quotient is correctly rounded. */
  *value = (double)(int64_t)number / powers[decimals] * signs[negative];
  return p;
}

#endif
