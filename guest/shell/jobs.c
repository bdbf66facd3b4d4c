/* The shell's children. */
#include "kernel/host.h"
#include "shell/run.h"

enum { MOST_REMEMBERED = 4096, BUSY_TASKS = 32, CROWDED_TASKS = 120, PATIENCE_MS = 2000, NAP_MS = 2 };

job *sh_job_of(shell *sh, int pid)
{
    size_t count;
    job *all = sh_jobs(sh, &count);
    while (count-- > 0)
        if (all[count].pid == pid)
            return &all[count];
    return NULL;
}

void sh_remove_job(shell *sh, job *j)
{
    task_free(j->text);
    sh->jobs.len -= sizeof *j;
    memmove(j, j + 1, (size_t)(sh->jobs.ptr + sh->jobs.len - (char *)j));
}

static void forget_old_jobs(shell *sh)
{
    size_t count, kept = 0;
    job *all = sh_jobs(sh, &count);
    for (size_t i = 0; i < count; i++) {
        if (i < count / 2 && all[i].ended)
            task_free(all[i].text);
        else
            all[kept++] = all[i];
    }
    sh->jobs.len = kept * sizeof(job);
}

void sh_add_job(shell *sh, int pid, const node *command)
{
    sh_reap(sh, false);
    if (sh->jobs.len >= 2 * MOST_REMEMBERED * sizeof(job))
        forget_old_jobs(sh);
    job added = { .pid = pid };
    if (command) {
        size_t count;
        const job *all = sh_jobs(sh, &count);
        while (count && !all[count - 1].number)
            count--;
        draft text = { .pool = &sh->scratch };
        sh_print_command(&text, command);
        added.number = count ? all[count - 1].number + 1 : 1;
        added.is_pipeline = command->kind == NODE_PIPELINE;
        added.text = task_memdup(text.ptr, text.len);
    }
    str_add(&sh->jobs, &added, sizeof added);
    sh->last_background = pid;
}

static void raise_child_signal(shell *sh)
{
    sh->pending_signals |= (uint64_t)sh->trap_live[SIGNAL_CHLD] << (SIGNAL_CHLD - 1);
}

int sh_reap(shell *sh, bool block)
{
    for (int status, pid; (pid = task_wait(-1, &status, block)); block = false) {
        if (pid < 0)
            return block ? pid : 0;
        if (!sh_job_of(sh, pid))
            str_add(&sh->jobs, &(job){ .pid = pid }, sizeof(job));
        job *j = sh_job_of(sh, pid);
        j->ended = true;
        j->status = status;
        raise_child_signal(sh);
    }
    return 0;
}

int sh_wait_child(shell *sh, int pid)
{
    int status = 127, result;
    while ((result = task_wait(pid, &status, true)) == -EINTR)
        sh_take_signals(sh);
    raise_child_signal(sh);
    job *reaped = result < 0 ? sh_job_of(sh, pid) : NULL;
    if (reaped) {
        status = reaped->status;
        sh_remove_job(sh, reaped);
    }
    return status;
}

/* A loop that starts a job for each of many items should not meet the limit on tasks while its jobs are ending. */
static void make_room(shell *sh)
{
    if (task_count() >= BUSY_TASKS)
        task_sleep(0);
    if (task_count() < CROWDED_TASKS) {
        sh->is_crowded = false;
        return;
    }
    sh->is_crowded |= sh->jobs.len < BUSY_TASKS * sizeof(job);
    for (int64_t until = host_steady_ms() + PATIENCE_MS; task_count() >= CROWDED_TASKS && !sh->is_crowded;)
        sh->is_crowded = task_sleep(NAP_MS) != 0 || host_steady_ms() >= until;
}

void sh_run_background(shell *sh, const node *n)
{
    pool_mark mark = pool_save(&sh->scratch);
    make_room(sh);
    if (n->kind != NODE_SIMPLE || sh_announce(sh, n)) {
        sh_add_job(sh, sh_start_child(sh, (child_plan){ n, NULL, -1, -1, -1, CHILD_BACKGROUND }), n);
        sh->status = 0;
    }
    pool_restore(&sh->scratch, mark);
}
