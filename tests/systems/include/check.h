/* The part of Check that the suites use, for systems that Debian builds no Check for. */
#ifndef ST5_TESTS_CHECK_H
#define ST5_TESTS_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct Suite Suite;
typedef struct TCase TCase;
typedef struct SRunner SRunner;
typedef void check_test(int index);

enum { CK_ENV };
#define PASSED_STATUS 76 /* not 0, which a process that is killed under Wine gives */
#define SKIPPED_STATUS 77

#define START_TEST(name) static void name(int _i __attribute__((unused)))
#define END_TEST

_Noreturn void fail_test(const char *file, int line, const char *format, ...);
#define ck_abort_msg(...) fail_test(__FILE__, __LINE__, __VA_ARGS__)
#define ck_assert_msg(holds, ...) ((holds) ? (void)0 : ck_abort_msg(__VA_ARGS__))
#define ck_assert(holds) ck_assert_msg(holds, "%s", #holds)
#define CHECK_ORDER(type, a, sign, b)                                                              \
    do {                                                                                           \
        const type left_ = (type)(a);                                                              \
        const type right_ = (type)(b);                                                             \
        ck_assert_msg(left_ sign right_, "%s: %lld, %lld", #a " " #sign " " #b, (long long)left_,  \
                      (long long)right_);                                                          \
    } while (0)
#define ck_assert_int_eq(a, b) CHECK_ORDER(intmax_t, a, ==, b)
#define ck_assert_int_ne(a, b) CHECK_ORDER(intmax_t, a, !=, b)
#define ck_assert_int_lt(a, b) CHECK_ORDER(intmax_t, a, <, b)
#define ck_assert_int_le(a, b) CHECK_ORDER(intmax_t, a, <=, b)
#define ck_assert_int_gt(a, b) CHECK_ORDER(intmax_t, a, >, b)
#define ck_assert_int_ge(a, b) CHECK_ORDER(intmax_t, a, >=, b)
#define ck_assert_uint_eq(a, b) CHECK_ORDER(uintmax_t, a, ==, b)
#define ck_assert_uint_ne(a, b) CHECK_ORDER(uintmax_t, a, !=, b)
#define ck_assert_uint_lt(a, b) CHECK_ORDER(uintmax_t, a, <, b)
#define ck_assert_uint_le(a, b) CHECK_ORDER(uintmax_t, a, <=, b)
#define ck_assert_uint_gt(a, b) CHECK_ORDER(uintmax_t, a, >, b)
#define ck_assert_uint_ge(a, b) CHECK_ORDER(uintmax_t, a, >=, b)
#define ck_assert_ptr_null(pointer) ck_assert(!(pointer))
#define ck_assert_ptr_nonnull(pointer) ck_assert((pointer) != NULL)
#define ck_assert_ptr_eq(a, b) ck_assert((a) == (b))
#define ck_assert_str_eq(a, b) ck_assert(strcmp(a, b) == 0)
#define ck_assert_mem_eq(a, b, size) ck_assert(memcmp(a, b, size) == 0)

Suite *suite_create(const char *name);
TCase *tcase_create(const char *name);
void suite_add_tcase(Suite *suite, TCase *tests);
void tcase_set_tags(TCase *tests, const char *tags);
void tcase_add_checked_fixture(TCase *tests, void (*set_up)(void), void (*tear_down)(void));
void add_test_range(TCase *tests, check_test *test, const char *name, int first, int end);
#define tcase_add_loop_test(tests, test, first, end) add_test_range(tests, test, #test, first, end)
#define tcase_add_test(tests, test) add_test_range(tests, test, #test, 0, 1)
#define tcase_set_timeout(tests, seconds) ((void)0)

#define srunner_create(suite) ((SRunner *)NULL)
#define srunner_add_suite(runner, suite) ((void)(suite))
#define srunner_free(runner) ((void)(runner))
void srunner_run_all(SRunner *runner, int verbosity);
int srunner_ntests_run(SRunner *runner);
int srunner_ntests_failed(SRunner *runner);

/* Runs the test of that number in a process of its own, and returns its status. */
int run_apart(int number);
/* That process's part, which begins with enter_test(). */
void enter_test(void);
_Noreturn void run_here(int number);

#endif
