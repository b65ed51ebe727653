#include "verifier/disasm.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/strlist.h"
#include "base/text.h"

#include <capstone.h>
#include <pthread.h>
#include <stdio.h>

struct disasm {
    enum arch arch;
    cs_arch family;
    cs_mode mode;
    unsigned flags;
    csh handle;
    cs_insn *insn;
    unsigned it_left; /* Thumb instructions that an IT block still governs */
    uint64_t next_va;
};

static char version[32];

/* capstone sorts some of its tables at their first use, without a lock. */
static void warm_up(void) {
    int major, minor;
    cs_version(&major, &minor);
    snprintf(version, sizeof version, "%d.%d.%d", major, minor, CS_VERSION_EXTRA);
    static const uint8_t add_al_1[] = {0x04, 0x01};
    csh handle;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK)
        return;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *insn;
    size_t count = cs_disasm(handle, add_al_1, sizeof add_al_1, 0, 1, &insn);
    if (count)
        cs_free(insn, count);
    cs_close(&handle);
}

static void warm_up_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, warm_up);
}

const char *disasm_version(void) {
    warm_up_once();
    return version;
}

static cs_err start(struct disasm *disasm) {
    cs_err status = cs_open(disasm->family, disasm->mode, &disasm->handle);
    if (status != CS_ERR_OK)
        return status;
    if (disasm->flags & DISASM_DETAIL)
        cs_option(disasm->handle, CS_OPT_DETAIL, CS_OPT_ON);
    disasm->insn = memory_checked(cs_malloc(disasm->handle));
    disasm->it_left = 0;
    return CS_ERR_OK;
}

static void stop(struct disasm *disasm) {
    if (!disasm->insn)
        return;
    cs_free(disasm->insn, 1);
    cs_close(&disasm->handle);
    disasm->insn = NULL;
}

struct disasm *disasm_open(enum arch arch, unsigned flags, struct error *err) {
    static const struct {
        cs_arch family;
        cs_mode mode;
    } modes[ARCH_COUNT] = {
        [ARCH_X86] = {CS_ARCH_X86, CS_MODE_32},      [ARCH_X86_64] = {CS_ARCH_X86, CS_MODE_64},
        [ARCH_ARM] = {CS_ARCH_ARM, CS_MODE_ARM},     [ARCH_THUMB] = {CS_ARCH_ARM, CS_MODE_THUMB},
        [ARCH_ARM64] = {CS_ARCH_ARM64, CS_MODE_ARM},
    };
    if (arch == ARCH_UNKNOWN) {
        error_set(err, ERROR_INPUT, "only x86, x86-64, ARM, Thumb and AArch64 are decoded");
        return NULL;
    }
    warm_up_once();
    struct disasm *disasm = xmalloc(sizeof *disasm);
    *disasm = (struct disasm){arch, modes[arch].family, modes[arch].mode, flags};
    if (flags & DISASM_BIG_ENDIAN)
        disasm->mode |= CS_MODE_BIG_ENDIAN;
    cs_err status = start(disasm);
    if (status == CS_ERR_OK)
        return disasm;
    free(disasm);
    error_set(err, ERROR_INPUT, "capstone cannot decode %s: %s", arch_name(arch),
              cs_strerror(status));
    return NULL;
}

void disasm_close(struct disasm *disasm) {
    if (disasm)
        stop(disasm);
    free(disasm);
}

void disasm_release(struct disasm **disasm) {
    disasm_close(*disasm);
}

/* An x86 instruction, split at the end of its prefixes. */
struct x86_parts {
    bool repeat, repeat_not, data_segment; /* f3, f2, 3e */
    struct bytes opcode;
};

static struct x86_parts split_x86(enum arch arch, struct bytes code) {
    struct x86_parts parts = {0};
    size_t at = 0;
    for (; at + 1 < code.len; at++) {
        uint8_t byte = code.data[at];
        bool is_rex = arch == ARCH_X86_64 && (byte & 0xf0) == 0x40;
        bool is_segment = (byte & 0xe7) == 0x26 || byte == 0x64 || byte == 0x65;
        if (!is_rex && !is_segment && byte != 0x66 && byte != 0x67 && byte != 0xf0 &&
            byte != 0xf2 && byte != 0xf3)
            break;
        parts.repeat |= byte == 0xf3;
        parts.repeat_not |= byte == 0xf2;
        parts.data_segment |= byte == 0x3e;
    }
    parts.opcode = bytes_after(code, at);
    return parts;
}

/* Newer instructions were made by putting f2 or f3 before older ones. A decoder that does not know
 * one skips the prefix and names the older instruction. */
static bool has_ignored_prefix(const struct x86_parts *parts, const char *mnemonic) {
    static const char *const older[] = {
        "lfence",  "mfence",   "sfence", "xsave",  "xsave64", "xsaveopt", "xsaveopt64", "xrstor",
        "rdseed",  "rdrand",   "wbinvd", "rdpkru", "wrpkru",  "clflush",  "xrstor64",   "nop",
        "vmmcall", "monitorx", "smsw",   "lmsw",   "vmptrld", NULL};
    return (parts->repeat || parts->repeat_not) && parts->opcode.data[0] == 0x0f &&
           names_include(older, mnemonic);
}

static const char *doubt_x86(enum arch arch, const struct instruction *instruction) {
    struct x86_parts parts = split_x86(arch, instruction->bytes);
    uint8_t first = parts.opcode.data[0], second = parts.opcode.len > 1 ? parts.opcode.data[1] : 0;
    if (CS_API_MAJOR < 5 && first == 0x62 && (arch == ARCH_X86_64 || second >= 0xc0))
        return "capstone 4 misreads AVX-512 instructions";
    bool is_indirect_branch = first == 0xff && ((second & 0x38) == 0x10 || (second & 0x38) == 0x20);
    if (parts.data_segment && is_indirect_branch && !strstr(instruction->mnemonic, "notrack"))
        return "this capstone drops the notrack prefix";
    if (has_ignored_prefix(&parts, instruction->mnemonic))
        return "this capstone skips a prefix that makes it another instruction";
    if (first == 0x0f && second >= 0x1a && second <= 0x1c &&
        text_equal(instruction->mnemonic, "nop"))
        return "this capstone reads newer instructions in the no-op space as nop";
    return NULL;
}

static const char *doubt_about(const struct disasm *disasm, const struct instruction *instruction) {
    if (arch_is_x86(disasm->arch))
        return doubt_x86(disasm->arch, instruction);
    if (text_starts_with(instruction->mnemonic, "hint"))
        return "this capstone has no name for the hint, which may be paciasp or bti";
    return NULL;
}

static void track_it_block(struct disasm *disasm, const cs_insn *insn) {
    if (insn->id == ARM_INS_IT)
        disasm->it_left = (unsigned)strlen(insn->mnemonic) - 1;
    else if (disasm->it_left)
        disasm->it_left--;
    disasm->next_va = insn->address + insn->size;
}

bool disasm_decode(struct disasm *disasm, struct bytes code, uint64_t va, struct instruction *out) {
    /* capstone keeps an IT block in its handle, and would apply it to whatever comes next. */
    if (disasm->it_left && va != disasm->next_va) {
        stop(disasm);
        start(disasm);
    }
    const uint8_t *data = code.data;
    size_t len = MIN_OF(code.len, 16);
    uint64_t address = va;
    if (!disasm->insn || !len ||
        !cs_disasm_iter(disasm->handle, &data, &len, &address, disasm->insn)) {
        disasm->next_va = UINT64_MAX;
        return false;
    }
    const cs_insn *insn = disasm->insn;
    *out =
        (struct instruction){va, {code.data, insn->size}, insn->mnemonic, insn->op_str, NULL, insn};
    out->doubt = doubt_about(disasm, out);
    if (disasm->arch == ARCH_THUMB)
        track_it_block(disasm, insn);
    return true;
}

bool disasm_is_register(const struct disasm *disasm, const char *name) {
    unsigned end = disasm->family == CS_ARCH_X86   ? X86_REG_ENDING
                   : disasm->family == CS_ARCH_ARM ? ARM_REG_ENDING
                                                   : ARM64_REG_ENDING;
    for (unsigned id = 1; id < end; id++)
        if (text_equal(cs_reg_name(disasm->handle, id), name))
            return true;
    return false;
}
