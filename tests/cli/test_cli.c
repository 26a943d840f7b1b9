/* Runs each test_* function of the scripts in tests/cli as a test of its own. */
#include "support/support.h"

#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    char script[100];
    char function[100];
} tests[200];
static int test_count;

START_TEST(command_line)
{
    pid_t child;
    int status = 1;
    char *words[] = {"bash", "tests/cli/run.bash", tests[_i].script, tests[_i].function, NULL};
    ck_assert_int_eq(posix_spawnp(&child, "bash", NULL, NULL, words, environ), 0);
    ck_assert_msg(waitpid(child, &status, 0) == child && status == 0, "%s failed",
                  tests[_i].function);
}
END_TEST

static void add_script(Suite *suite, const char *name)
{
    FILE *script = fopen(name, "re");
    if (!script)
        abort();
    for (char line[256]; fgets(line, sizeof line, script);) {
        if (strncmp(line, "test_", 5) != 0)
            continue;
        if (test_count == (int)COUNT_OF(tests) ||
            sscanf(line, "%99[a-z0-9_]", tests[test_count].function) != 1)
            abort();
        (void)snprintf(tests[test_count].script, sizeof tests->script, "%s", name);
        tcase_add_loop_test(add_case(suite, tests[test_count].function), command_line, test_count,
                            test_count + 1);
        test_count++;
    }
    (void)fclose(script);
}

Suite *cli_suite(void)
{
    Suite *suite = suite_create("cli");
    glob_t scripts;
    if (glob("tests/cli/*.sh", 0, NULL, &scripts) != 0)
        abort();
    for (size_t i = 0; i < scripts.gl_pathc; i++)
        add_script(suite, scripts.gl_pathv[i]);
    globfree(&scripts);
    return suite;
}
