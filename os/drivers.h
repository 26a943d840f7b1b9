/* Where the system keeps its GPUs' drivers, and what they need of the process. */
#ifndef ST5_OS_DRIVERS_H
#define ST5_OS_DRIVERS_H

#include <stdbool.h>

/* For open_library(). */
extern const char *const opencl_loader_name;
extern const char *const nvidia_opencl_name; /* NULL where the loader always knows of it */
extern const char *const cuda_driver_name;

/* Whether st5 has ever been run on a driver under this system. */
extern const bool has_tested_drivers;

/* Closes the descriptor of a GPU's memory, which no driver took over. */
void close_exported_memory(int descriptor);

/* False if the system shows no sign of a GPU that a driver could serve. Loads none of them. */
bool may_have_gpu_driver(void);

/* For a driver that runs a linker. */
bool can_wait_for_children(void);
bool has_linker(void);

/* Drivers install signal handlers and a signal stack when they start and when they compile. These
 * two bracket such a call, one at a time, and put back what the driver replaced. A handler that
 * another thread sets meanwhile stays, unless the driver then overwrites it within the same call:
 * so bracket each call by itself. */
void save_signals(void);
void restore_signals(void);

#endif
