/* Run from the top folder, with ST5 naming the program. CK_RUN_SUITE picks one suite. */
#include "support/support.h"

int main(void)
{
    find_routes();
    SRunner *runner = srunner_create(NULL);
#define SUITE(name) srunner_add_suite(runner, name##_suite());
#include "suites.inc"
    srunner_run_all(runner, CK_ENV);
    const bool has_passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
