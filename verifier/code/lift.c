#include "verifier/code/lift.h"

#include "verifier/code/image.h"
#include "verifier/disasm.h"

const struct isa *isa_for(enum arch arch) {
    static const struct isa *const known[] = {&isa_x86, &isa_x86_64, &isa_arm, &isa_arm64};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i]->arch == arch)
            return known[i];
    return NULL;
}

int lifter_init(struct lifter *lifter, const struct image *image, struct error *err) {
    enum arch arch = image->isa->arch;
    *lifter = (struct lifter){.image = image};
    lifter->decoder = disasm_open(arch, arch == ARCH_ARM64 ? 0 : DISASM_DETAIL, err);
    if (!lifter->decoder)
        return -1;
    if (arch != ARCH_ARM)
        return 0;
    lifter->thumb_decoder = disasm_open(ARCH_THUMB, DISASM_DETAIL, err);
    return lifter->thumb_decoder ? 0 : -1;
}

void lifter_release(struct lifter *lifter) {
    disasm_close(lifter->decoder);
    disasm_close(lifter->thumb_decoder);
    *lifter = (struct lifter){0};
}

bool lifter_decode(const struct lifter *lifter, uint64_t pointer, struct insn *out) {
    const struct image *image = lifter->image;
    uint64_t address = image_address(image, pointer);
    const struct zone *zone = image_zone(image, address);
    if (!zone)
        return false;
    *out = (struct insn){
        .address = address,
        .flags = address == pointer ? 0 : INSN_THUMB,
        .condition = CONDITION_ALWAYS,
        .reg = REGISTER_NONE,
        .base = REGISTER_NONE,
        .index = REGISTER_NONE,
    };
    if (!image->isa->lift(lifter, bytes_after(zone->bytes, address - zone->start), out))
        return false;
    if (out->flags & INSN_OPAQUE) {
        out->clobbers = ~register_bit(image->isa->stack_pointer);
        out->flags |= INSN_SETS_FLAGS;
    }
    return true;
}
