/* Runs the suites for include/check.h. These systems have no OpenCL here, so a test that asks for
 * it ends there, and counts as skipped. So does one that is tagged "large", or that LEFT_OUT names,
 * by itself, its case or its suite. CK_RUN_SUITE picks one suite. */
#include <check.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#define MAX_TESTS 8192

struct Suite {
    const char *name;
};

struct TCase {
    const char *name;
    const Suite *suite;
    bool is_large;
    void (*set_up)(void);
    void (*tear_down)(void);
};

static struct {
    const TCase *tests;
    check_test *run;
    const char *name;
    int index;
} all[MAX_TESTS];
static int count, passed, failed, skipped;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__wrap_open_library(const char *name, const char **problem);
void *__wrap_open_library(const char *name, const char **problem)
{
    (void)name, (void)problem;
    _Exit(SKIPPED_STATUS);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void fail_test(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%d: ", file, line);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    (void)fflush(stderr);
    _Exit(EXIT_FAILURE);
}

Suite *suite_create(const char *name)
{
    Suite *suite = calloc(1, sizeof *suite);
    ck_assert(suite);
    suite->name = name;
    return suite;
}

TCase *tcase_create(const char *name)
{
    TCase *tests = calloc(1, sizeof *tests);
    ck_assert(tests);
    tests->name = name;
    return tests;
}

void suite_add_tcase(Suite *suite, TCase *tests)
{
    tests->suite = suite;
}

void tcase_set_tags(TCase *tests, const char *tags)
{
    tests->is_large = strstr(tags, "large");
}

void tcase_add_checked_fixture(TCase *tests, void (*set_up)(void), void (*tear_down)(void))
{
    tests->set_up = set_up;
    tests->tear_down = tear_down;
}

void add_test_range(TCase *tests, check_test *test, const char *name, int first, int end)
{
    for (int index = first; index < end; index++) {
        ck_assert(count < MAX_TESTS);
        all[count++] = (__typeof__(*all)){tests, test, name, index};
    }
}

void run_here(int number)
{
    enter_test();
    if (all[number].tests->set_up)
        all[number].tests->set_up();
    all[number].run(all[number].index);
    if (all[number].tests->tear_down)
        all[number].tests->tear_down();
    _Exit(PASSED_STATUS);
}

static bool is_left_out(const char *name)
{
    const char *names = getenv("LEFT_OUT");
    for (const char *at = names; at && (at = strstr(at, name)); at++)
        if ((at == names || strchr(" \n", at[-1])) && strchr(" \n", at[strlen(name)]))
            return true;
    return false;
}

void srunner_run_all(SRunner *runner, int verbosity)
{
    char wanted[64];
    (void)snprintf(wanted, sizeof wanted, "%s",
                   getenv("CK_RUN_SUITE") ? getenv("CK_RUN_SUITE") : "");
    const char *alone = getenv("RUN_HERE");
    (void)runner, (void)verbosity;
    if (alone)
        run_here((int)strtol(alone, NULL, 10));
    for (int i = 0; i < count; i++) {
        const TCase *tests = all[i].tests;
        if (*wanted && strcmp(wanted, tests->suite->name) != 0)
            continue;
        const int status = tests->is_large || is_left_out(tests->suite->name) ||
                                   is_left_out(tests->name) || is_left_out(all[i].name)
                               ? SKIPPED_STATUS
                               : run_apart(i);
        ++*(status == SKIPPED_STATUS ? &skipped : status == PASSED_STATUS ? &passed : &failed);
        if (status != PASSED_STATUS && status != SKIPPED_STATUS)
            (void)printf("FAILED: %s: %s: %s: %d\n", tests->suite->name, tests->name, all[i].name,
                         all[i].index);
        (void)fflush(stdout);
    }
    (void)printf("%s: %d passed, %d failed, %d skipped\n", *wanted ? wanted : "all", passed, failed,
                 skipped);
}

int srunner_ntests_run(SRunner *runner)
{
    (void)runner;
    return passed + failed;
}

int srunner_ntests_failed(SRunner *runner)
{
    (void)runner;
    return failed;
}
