/* Runs each test_* function of tests/cli.sh as a test of its own. */
#include "support.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCRIPT "tests/cli.sh"

static char names[100][100];

START_TEST(command_line)
{
    pid_t child;
    int status = 1;
    char *words[] = {"bash", SCRIPT, names[_i], NULL};
    ck_assert_int_eq(posix_spawnp(&child, "bash", NULL, NULL, words, environ), 0);
    ck_assert_msg(waitpid(child, &status, 0) == child && status == 0, "%s failed", names[_i]);
}
END_TEST

Suite *cli_suite(void)
{
    Suite *suite = suite_create("cli");
    FILE *script = fopen(SCRIPT, "re");
    if (!script)
        abort();
    char line[256];
    for (int count = 0; count < (int)COUNT_OF(names) && fgets(line, sizeof line, script);) {
        if (strncmp(line, "test_", 5) != 0 || sscanf(line, "%99[a-z0-9_]", names[count]) != 1)
            continue;
        tcase_add_loop_test(add_case(suite, names[count]), command_line, count, count + 1);
        count++;
    }
    (void)fclose(script);
    return suite;
}
