/* Runs a race. A process for each contender keeps their memory and their drivers apart, and taking
 * turns lets a shared machine's moods fall on all alike. */
#include "bench.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Quick contenders take more turns, until a race has taken this long. */
#define LEAST_SECONDS 0.5
#define MOST_TURNS 200U

typedef struct request {
    enum { OPEN, RUN, CLOSE, QUIT } step;
    direction direction;
    input input;
} request;

typedef struct process {
    const contender *contender;
    pid_t id; /* 0 once it has ended */
    int socket;
} process;

static bool any_failed;

bool has_any_failed(void)
{
    return any_failed;
}

static _Noreturn void serve(const contender *contender, const char *scratch, int socket)
{
    char folder[] = "XXXXXX";
    input input;
    if (chdir(scratch) != 0 || !mkdtemp(folder) || chdir(folder) != 0 ||
        (contender->is_untested && setenv("ST5_UNTESTED", "1", 1) != 0))
        die("cannot make a folder");
    for (request asked; recv(socket, &asked, sizeof asked, 0) > 0 && asked.step != QUIT;) {
        measurement taken = {0};
        if (asked.step == OPEN) {
            input = asked.input;
            contender->method->open(contender, &input);
        } else if (asked.step == RUN) {
            taken = contender->method->run(asked.direction);
        } else {
            contender->method->close();
        }
        (void)send(socket, &taken, sizeof taken, 0);
    }
    _exit(EXIT_SUCCESS);
}

static process start_process(const contender *contender, const char *scratch)
{
    int ends[2];
    const pid_t id = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (id < 0)
        die("cannot start a process");
    (void)close(ends[id != 0]);
    if (id == 0)
        serve(contender, scratch, ends[1]);
    return (process){contender, id, ends[0]};
}

static void await_end(process *process)
{
    int status = 0;
    if (waitpid(process->id, &status, 0) < 0 ||
        (status != 0 && !(WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED))) {
        (void)printf("# FAILED: %s\n", process->contender->name);
        any_failed = true;
    }
    (void)close(process->socket);
    process->id = 0;
}

/* They work on it at once. Returns the last one's answer. */
static measurement ask(process *processes, u32 count, request asked)
{
    measurement taken = {0};
    for (u32 i = 0; i < count; i++)
        if (processes[i].id)
            (void)send(processes[i].socket, &asked, sizeof asked, MSG_NOSIGNAL);
    for (u32 i = 0; i < count; i++)
        if (processes[i].id && recv(processes[i].socket, &taken, sizeof taken, 0) <= 0)
            await_end(&processes[i]);
    return taken;
}

static void keep_best(const race *race, measurement *best, measurement taken)
{
    if (race->counts_cpu_time)
        taken.seconds = taken.cpu_seconds;
    if (best->seconds > 0) {
        taken.seconds = taken.seconds < best->seconds ? taken.seconds : best->seconds;
        taken.peak_bytes = min_u64(taken.peak_bytes, best->peak_bytes);
    }
    *best = taken;
}

static void race_on(const race *race, process *processes, const input *input)
{
    const char *named_turns = text_in("TURNS", NULL);
    const u32 turns = named_turns ? (u32)strtoul(named_turns, NULL, 10) : race->turns;
    const u32 most = named_turns || turns == 1 ? turns : MOST_TURNS;
    result results[MAX_CONTENDERS] = {0};
    (void)ask(processes, race->count, (request){.step = OPEN, .input = *input});
    const measurement start = start_measuring();
    for (u32 turn = 0;
         turn < turns || (turn < most && stop_measuring(start).seconds < LEAST_SECONDS); turn++)
        for (u32 k = 0; k < race->count; k++) {
            const u32 i = turn % 2 ? race->count - 1 - k : k;
            for (direction way = COMPRESS; way < DIRECTIONS; way++)
                keep_best(race, &results[i].best[way],
                          ask(&processes[i], 1, (request){.step = RUN, .direction = way}));
        }
    (void)ask(processes, race->count, (request){.step = CLOSE});
    for (u32 i = 0; i < race->count; i++)
        results[i].is_valid = processes[i].id && results[i].best[COMPRESS].seconds > 0;
    print_results(race, input, results);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void run_race(const race *race)
{
    if (!strstr(race->title, text_in("ONLY", "")))
        return;
    const words files = words_in("FILES", "");
    process processes[MAX_CONTENDERS];
    char scratch[256];
    PRINT_TO(scratch, "%s/st5-bench-XXXXXX", text_in("SCRATCH", "/dev/shm"));
    print_heading(race);
    if (!mkdtemp(scratch))
        die("cannot make a folder in SCRATCH");
    for (u32 i = 0; i < race->count; i++)
        processes[i] = start_process(&race->contenders[i], scratch);
    for (u32 i = 0; i < (race->has_all_files ? files.count : 1); i++) {
        const input input = make_input(race, files.at[i], scratch);
        race_on(race, processes, &input);
    }
    (void)ask(processes, race->count, (request){.step = QUIT});
    print_means(race);
    (void)nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
