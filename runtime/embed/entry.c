/* The entry to a shared or portable model. bsmc compiles this file with the model, whose
 * descriptors it names as below; compiler/cli/toolchain.c says what each may assume. */
#include "bsm.h"
#include "bsm_fit.h"

extern const bsm_model bsm_base_model, bsm_avx2_model, bsm_avx512_model;

static const bsm_model *best_model(void)
{
#ifdef BSM_DISPATCH
#define HAS __builtin_cpu_supports
  __builtin_cpu_init();
  if (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))
    return HAS("avx512f") && HAS("avx512dq") && HAS("avx512vl") ? &bsm_avx512_model
                                                                : &bsm_avx2_model;
#endif
  return &bsm_base_model;
}

#ifdef BSM_SHARED
bsm_fit *bsm_fit_new(void)
{
  return bsm_open_fit(best_model());
}
#else
int main(int argc, char **argv)
{
  return bsm_main(best_model(), argc, argv);
}
#endif
