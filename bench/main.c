#include "bench.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 2 || words_in("FILES", "").count == 0)
        die("usage: make bench FILES='input...' GROUPS='group...'; see docs/benchmark.md");
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    for (int i = 1; i < argc; i++)
        if (!run_group(argv[i]))
            die("there is no group %s", argv[i]);
    return has_any_failed();
}
