/* Runs one program's suite. */
#include "suite.h"

int main(void)
{
  SRunner *runner = srunner_create(test_suite());
  srunner_run_all(runner, CK_ENV);
  const int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}
