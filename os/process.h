/* What a command, unlike a library, may do to its process. */
#ifndef ST5_OS_PROCESS_H
#define ST5_OS_PROCESS_H

/* Call these two before there are threads. */
void prepare_process(void);
void allow_descriptors(unsigned count);

/* Ends the process quietly, as a write to a closed pipe usually does. */
_Noreturn void end_by_broken_pipe(void);
/* A shortcut: a larger pipe takes fewer turns with its other end. Anything else stays as it is. */
void grow_pipe(int descriptor);

#endif
