/* A task's descriptors, folder and umask, as the scheduler handles them. Other code uses kernel/sys.h. */
#pragma once

typedef struct descriptors descriptors;

/* The run's standard streams as 0, 1 and 2, in /workspace. NULL when memory runs out. */
descriptors *descriptors_new(void);
descriptors *descriptors_copy(const descriptors *from);

/* Closes all. Never waits. Accepts NULL. */
void descriptors_free(descriptors *d);

/* Forgets what is left of the last run's standard input. */
void descriptors_start_run(void);

/* Of the current task. The scheduler defines this. */
descriptors *task_descriptors(void);
