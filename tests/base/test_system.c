/* The limits that a machine sets, and the libraries that it may lack. */
#include "base/xxhash_version.h"
#include "os/thread.h"
#include "support/faults.h"

#include <stdio.h>
#include <sys/resource.h>

START_TEST(a_container_may_set_its_limits_under_other_names)
{
    const system_limits limits =
        find_system_limits(_i ? "tests/base/containers/high" : "tests/base/containers/renamed");
    ck_assert_uint_eq(limits.cpus, 1);
    ck_assert_uint_eq(limits.memory, 300 * MIB);
}
END_TEST

static void *allocate_and_wait(void *all_started)
{
    void *volatile some = malloc(1000);
    (void)pthread_barrier_wait(all_started);
    free(some);
    return NULL;
}

START_TEST(what_ulimit_is_said_to_leave_can_be_had_beside_threads)
{
    pthread_t threads[16];
    pthread_barrier_t all_started;
    const struct rlimit limit = {300 * MIB, 300 * MIB};
    ck_assert_int_eq(setrlimit(_i ? RLIMIT_DATA : RLIMIT_AS, &limit), 0);
    ck_assert_uint_lt(find_system_limits("").memory, limit.rlim_cur);
    const u64 room = free_address_space(COUNT_OF(threads));
    ck_assert_uint_gt(room, 200 * MIB);
    ck_assert_int_eq(pthread_barrier_init(&all_started, NULL, COUNT_OF(threads) + 1), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert(start_thread(&threads[i], allocate_and_wait, &all_started));
    (void)pthread_barrier_wait(&all_started);
    void *volatile buffer = malloc(room);
    ck_assert_ptr_nonnull(buffer);
    free(buffer);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
}
END_TEST

START_TEST(an_old_xxhash_is_refused)
{
    failure failure = {0};
    ck_assert(check_xxhash(&failure));
    xxhash_version = 703;
    ck_assert(!check_xxhash(&failure) && strstr(failure.detail, "libxxhash 0.7"));
}
END_TEST

START_TEST(the_tool_works_on_the_host_without_a_loader)
{
    static const char script[] =
        "set -e; folder=$(mktemp -d); trap 'rm -r $folder' EXIT\n"
        ": > $folder/libOpenCL.so.1; export LD_LIBRARY_PATH=$folder:${LD_LIBRARY_PATH:-$folder}\n"
        ": > $folder/libnvidia-opencl.so.1\n"
        "\"$ST5\" -zc data/sample.txt | \"$ST5\" -dc | cmp - data/sample.txt\n"
        "\"$ST5\" -c --device=all data/sample.txt 2>&1 | grep -q 'no OpenCL loader'";
    ck_assert_int_eq(system(script), 0); // NOLINT(cert-env33-c)
}
END_TEST

Suite *system_suite(void)
{
    Suite *suite = suite_create("system");
    TCase *tests = add_case(suite, "system");
    tcase_add_loop_test(tests, a_container_may_set_its_limits_under_other_names, 0, 2);
    tcase_add_test(tests, an_old_xxhash_is_refused);
    tcase_add_test(tests, the_tool_works_on_the_host_without_a_loader);
    /* Sanitizers need terabytes of address space, and skip this tag. */
    tests = add_case(suite, "ulimit");
    tcase_set_tags(tests, "large");
    tcase_add_loop_test(tests, what_ulimit_is_said_to_leave_can_be_had_beside_threads, 0, 2);
    return suite;
}
