#include "base/platform/sandbox_kernel.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

int sandbox_memory_file(void) {
    return memfd_create("reverify", MFD_CLOEXEC);
}

#if defined(__x86_64__) || defined(__aarch64__)

#ifdef __x86_64__
#define NATIVE_ARCH AUDIT_ARCH_X86_64
static const uint32_t forking_calls[] = {SYS_clone, SYS_clone3, SYS_fork, SYS_vfork};
#else
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
static const uint32_t forking_calls[] = {SYS_clone, SYS_clone3};
#endif

/* The x32 calls lie above this, under other numbers than the ones that we list. */
enum { FOREIGN_CALLS = 0x40000000 };

/* These hold memory that no limit counts, or reach past the namespaces. */
static const uint32_t refused_calls[] = {
    SYS_socket,  SYS_socketpair,  SYS_memfd_create,   SYS_shmget, SYS_msgget,
    SYS_semget,  SYS_mq_open,     SYS_unshare,        SYS_setns,  SYS_ptrace,
    SYS_add_key, SYS_request_key, SYS_keyctl,         SYS_bpf,    SYS_perf_event_open,
    SYS_syslog,  SYS_userfaultfd, SYS_io_uring_setup,
};

static void add(struct buf *out, struct sock_filter instruction) {
    buf_append(out, &instruction, sizeof instruction);
}

static void add_rule(struct buf *out, uint16_t test, uint32_t call, uint32_t action) {
    add(out, (struct sock_filter){BPF_JMP | BPF_K | test, 0, 1, call});
    add(out, (struct sock_filter){BPF_RET | BPF_K, 0, 0, action});
}

bool sandbox_filter_build(bool may_fork, struct buf *out) {
    const uint16_t load = BPF_LD | BPF_W | BPF_ABS;
    add(out, (struct sock_filter){load, 0, 0, offsetof(struct seccomp_data, arch)});
    add(out, (struct sock_filter){BPF_JMP | BPF_K | BPF_JEQ, 1, 0, NATIVE_ARCH});
    add(out, (struct sock_filter){BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS});
    add(out, (struct sock_filter){load, 0, 0, offsetof(struct seccomp_data, nr)});
    add_rule(out, BPF_JGE, FOREIGN_CALLS, SECCOMP_RET_KILL_PROCESS);
    for (size_t i = 0; i < COUNT_OF(refused_calls); i++)
        add_rule(out, BPF_JEQ, refused_calls[i], SECCOMP_RET_ERRNO | EPERM);
    for (size_t i = 0; i < COUNT_OF(forking_calls) && !may_fork; i++)
        add_rule(out, BPF_JEQ, forking_calls[i], SECCOMP_RET_KILL_PROCESS);
    add(out, (struct sock_filter){BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
    return true;
}

#else

bool sandbox_filter_build(UNUSED bool may_fork, UNUSED struct buf *out) {
    return false;
}

#endif
