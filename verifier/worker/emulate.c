#include "verifier/worker/jobs.h"
#include "verifier/worker/machine.h"

int job_emulate(struct bytes request, struct buf *result, struct error *err) {
    struct emulate_job job;
    if (job_take(&request, &job, sizeof job, err) < 0)
        return -1;
    AUTO(machine_release) struct machine *machine = machine_open(&job.program, SIDE_ORIGINAL, err);
    AUTO_FREE struct emulate_result *out = xcalloc(1, sizeof *out);
    struct run run = {.max_steps = job.max_steps, .trace = out->trace};
    if (!machine || machine_run(machine, &run, err) < 0)
        return -1;
    out->stop = run.stop;
    out->steps = run.steps;
    out->read_variables = run.read_variables;
    memcpy(out->registers, run.registers, sizeof out->registers);
    buf_append(result, out, sizeof *out);
    return 0;
}
