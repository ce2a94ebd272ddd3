/* Numbers as text, through fast_float and Dragonbox. Neither needs the C++ library at run time. */
#include "base/number.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

namespace
{

/* Room for a significand's digits, and as much again, so that copies can have a fixed length. */
constexpr int most_digits = 20;

/* Writes the digits so that they end at `end`, and returns where they start. */
char *write_digits(uint64_t number, char *end)
{
  static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                              "25262728293031323334353637383940414243444546474849"
                              "50515253545556575859606162636465666768697071727374"
                              "75767778798081828384858687888990919293949596979899";
  for (; number >= 100; number /= 100) {
    end -= 2;
    memcpy(end, pairs + number % 100 * 2, 2);
  }
  memcpy(end - 2, pairs + number * 2, 2);
  return end - 1 - (number >= 10);
}

char *write_exponent(int exponent, char *out)
{
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  exponent = std::abs(exponent);
  if (exponent >= 100)
    *out++ = char('0' + exponent / 100);
  *out++ = char('0' + exponent / 10 % 10);
  *out++ = char('0' + exponent % 10);
  return out;
}

/* significand * 10^exponent, laid out as Python lays it out, but with no ".0". */
char *write_decimal(uint64_t significand, int exponent, char *out)
{
  char buffer[2 * most_digits] = {};
  const char *digits = write_digits(significand, buffer + most_digits);
  const int count = int(buffer + most_digits - digits);
  const int whole = count + exponent; /* digits before the point */
  if (whole > 16 || whole < -3) {
    out[0] = digits[0];
    out[1] = '.';
    memcpy(out + 2, digits + 1, most_digits);
    return write_exponent(whole - 1, out + count + (count > 1));
  }
  if (whole <= 0) {
    memset(out, '0', 8);
    out[1] = '.';
    memcpy(out + 2 - whole, digits, most_digits);
    return out + 2 - whole + count;
  }
  memcpy(out, digits, most_digits);
  if (exponent >= 0) {
    memset(out + count, '0', 16);
    return out + whole;
  }
  out[whole] = '.';
  memcpy(out + whole + 1, digits + whole, most_digits);
  return out + count + 1;
}

/* Most data have at most four decimals. Such a number has under 16 digits, so it is the only one
 * that short to read back as `size`. It returns NULL for any other. */
char *write_short(double size, char *out)
{
  if (!(size < 1e11))
    return nullptr;
  const auto scaled = int64_t(size * 1e4 + 0.5); // NOLINT(bugprone-incorrect-roundings)
  if (double(scaled) / 1e4 != size)
    return nullptr;
  const auto whole = uint64_t(scaled) / 10000, rest = uint64_t(scaled) % 10000;
  if (whole < 10)
    *out++ = char('0' + whole);
  else
    out = write_decimal(whole, 0, out);
  char padded[8];
  write_digits(10000 + rest, padded + 6);
  *out = '.';
  memcpy(out + 1, padded + 2, 4);
  const int zeros = (rest % 10 == 0) + (rest % 100 == 0) + (rest % 1000 == 0);
  return rest == 0 ? out : out + 5 - zeros;
}

char *write_size(double size, char *out)
{
  if (char *end = write_short(size, out))
    return end;
  if (!std::isfinite(size))
    return stpcpy(out, std::isnan(size) ? "nan" : "inf");
  const auto decimal = jkj::dragonbox::to_decimal(size);
  return write_decimal(decimal.significand, decimal.exponent, out);
}

} // namespace

const char *bsm_number_scan(const char *text, const char *end, char point, double *value)
{
  if (end - text > 1 && text[0] == '+' && text[1] != '-')
    text++;
  const fast_float::parse_options options(fast_float::chars_format::general, point);
  const auto result = fast_float::from_chars_advanced(text, end, *value, options);
  return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

bool bsm_number_parse(const char *text, double *value)
{
  const char *end = text + strlen(text);
  return bsm_number_scan(text, end, '.', value) == end;
}

size_t bsm_number_print(double value, char text[BSM_NUMBER_SIZE])
{
  text[0] = '-';
  char *end = write_size(std::fabs(value), text + (std::signbit(value) && !std::isnan(value)));
  *end = '\0';
  return size_t(end - text);
}

bsm_number_text bsm_number(double value)
{
  bsm_number_text number;
  bsm_number_print(value, number.text);
  return number;
}
