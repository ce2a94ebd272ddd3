/* Uses the exoplanet model from a C program:
 *
 *   bsmc exoplanet.bsm --shared -o libexoplanet.so
 *   cc example.c $(pkg-config --cflags bsmc) -L. -lexoplanet -Wl,-rpath,'$ORIGIN' -o example
 */
#include <bsm_fit.h>

#include <stdio.h>
#include <stdlib.h>

static void check(bsm_fit *fit, int status)
{
  if (*bsm_fit_message(fit))
    fprintf(stderr, "%s\n", bsm_fit_message(fit));
  if (status != BSM_FIT_OK) {
    bsm_fit_free(fit);
    exit(status);
  }
}

static void show_density(bsm_fit *fit)
{
  const double point[] = {2, 12};
  double log_density, gradient[2];
  check(fit, bsm_fit_log_density(fit, point, &log_density, gradient));
  printf("log density %.4f\n", log_density);
  for (int k = 0; k < 2; k++)
    printf("slope by %s %.4f\n", bsm_fit_coordinate_name(fit, k), gradient[k]);
}

static void show_gap(bsm_fit *fit)
{
  const int64_t count = bsm_fit_chains(fit) * bsm_fit_length(fit);
  double *gap = malloc(sizeof *gap * (size_t)count), wide = 0;
  if (!gap)
    abort();
  check(fit, bsm_fit_draws(fit, bsm_fit_find_column(fit, "gap"), gap));
  for (int64_t k = 0; k < count; k++)
    wide += gap[k] > 10 || gap[k] < -10;
  printf("chance of a gap over 10: %.2f\n", wide / (double)count);
  free(gap);
}

int main(void)
{
  const double radius[] = {1.1, 2.4, 1.8, 12.2, 13.5, 11.7, 12.9, 14.1, 2.9, 13.0, 12.4, 11.9};
  const int64_t n = sizeof radius / sizeof *radius;
  bsm_fit *fit = bsm_fit_new();
  if (!fit)
    abort();
  check(fit, bsm_fit_set_array(fit, "radius", radius, 1, &n));
  check(fit, bsm_fit_set_option(fit, "seed", "1"));
  show_density(fit);
  check(fit, bsm_fit_sample(fit));
  show_gap(fit);
  bsm_fit_free(fit);
  return 0;
}
