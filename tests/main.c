/* Run from the top folder, with ST5 naming the program. CK_RUN_SUITE picks one suite. */
#include "support.h"

int main(void)
{
    Suite *(*const suites[])(void) = {transform_suite, frames_suite,  damage_suite,
                                      rescue_suite,    streams_suite, devices_suite,
                                      limits_suite,    faults_suite,  cli_suite};
    find_routes();
    SRunner *runner = srunner_create(NULL);
    for (size_t i = 0; i < COUNT_OF(suites); i++)
        srunner_add_suite(runner, suites[i]());
    srunner_run_all(runner, CK_ENV);
    const bool has_passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
