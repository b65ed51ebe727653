/* Runs the values over a walk's flow, and notes the links, jump tables and stack faults in it. */
#include "base/memory.h"
#include "verifier/code/walk.h"

/* Each node has a range of ids for its step, one for its call and two for the paths that meet. */
enum id_use { IDS_STEP, IDS_CALL, IDS_BLOCK, IDS_GUARD, ID_USES };

struct tracer {
    struct walk *walk;
    const struct image *image;
    bool is_recording;
    uint32_t node;
    uint8_t trust;
    bool after_epilogue;
    struct machine *now;
    /* In a run of conditional instructions, `now` holds under `guard`, and `otherwise` if not. */
    struct machine *otherwise;
    unsigned guard;
};

static uint32_t first_id(uint32_t node, enum id_use use) {
    return (node * ID_USES + use) * IDS_PER_STEP;
}

static const struct value *stack_pointer(const struct tracer *tracer, const struct machine *of) {
    return &of->registers[tracer->image->isa->stack_pointer];
}

/* ---- Blocks ---- */

static void count_entry(struct walk *walk, uint32_t index, bool is_jump) {
    if (index == NO_INDEX)
        return;
    struct node *node = &walk->nodes.items[index];
    node->entries = (uint8_t)MIN_OF(node->entries + 1, 2);
    node->is_target |= is_jump;
}

static void count_entries(struct walk *walk) {
    for (size_t i = 0; i < walk->nodes.count; i++) {
        walk->nodes.items[i].entries = 0;
        walk->nodes.items[i].is_target = false;
        walk->nodes.items[i].trust = TRUST_GUESSED;
    }
    count_entry(walk, 0, true);
    for (size_t i = 0; i < walk->guessed_roots.count; i++)
        count_entry(walk, walk->guessed_roots.items[i], true);
    for (size_t i = 0; i < walk->nodes.count; i++) {
        const struct node *node = &walk->nodes.items[i];
        count_entry(walk, node->next, false);
        count_entry(walk, node->taken, true);
        for (uint32_t k = 0; k < node->case_count; k++)
            count_entry(walk, walk->cases.items[node->first_case + k], true);
    }
}

/* Gives a state to each node where paths begin or meet. In order of address, most blocks come
 * after all that leads to them. */
static void find_blocks(struct walk *walk) {
    count_entries(walk);
    walk->order.count = 0;
    for (uint32_t i = 0; i < walk->nodes.count; i++) {
        struct node *node = &walk->nodes.items[i];
        node->state = NO_INDEX;
        if (node->is_target || node->entries > 1)
            ARRAY_PUSH(walk->order,
                       (node->insn.address - walk->nodes.items[0].insn.address) << 32 | i);
    }
    addresses_sort(&walk->order);
    walk->states.count = walk->order.count;
    if (walk->states.count > walk->states.capacity)
        walk->states.items = memory_grow(walk->states.items, &walk->states.capacity,
                                         walk->states.count, sizeof(struct state));
    for (uint32_t i = 0; i < walk->states.count; i++) {
        struct state *state = &walk->states.items[i];
        state->node = (uint32_t)walk->order.items[i];
        state->is_reached = state->is_stale = false;
        walk->nodes.items[state->node].state = i;
    }
}

static void start_at(struct walk *walk, uint32_t node, enum trust trust) {
    struct state *state = &walk->states.items[walk->nodes.items[node].state];
    machine_init(&state->machine, walk->image, node == 0, first_id(node, IDS_BLOCK));
    state->trust = (uint8_t)trust;
    state->is_reached = state->is_stale = true;
    /* A 32-bit x86 stub finds its slot through ebx. */
    const struct zone *zone = image_zone(walk->image, walk->nodes.items[node].insn.address);
    if (walk->image->isa->arch == ARCH_X86 && zone->holds_stubs && walk->image->anchor) {
        state->machine.registers[3].kind = VALUE_ANCHOR;
        state->machine.registers[3].number = walk->image->anchor;
    }
}

static void pass_on(struct tracer *tracer, uint32_t to, unsigned most_trust) {
    struct walk *walk = tracer->walk;
    if (to == NO_INDEX || tracer->is_recording)
        return;
    struct state *state = &walk->states.items[walk->nodes.items[to].state];
    uint8_t trust = (uint8_t)MIN_OF(tracer->trust, most_trust);
    bool is_guess = trust == TRUST_GUESSED;
    bool was_guess = !state->is_reached || state->trust == TRUST_GUESSED;
    if (is_guess && !was_guess) /* what holds on the known paths stays a witness */
        return;
    if (!state->is_reached || walk->nodes.items[to].entries < 2 || (was_guess && !is_guess)) {
        machine_copy(&state->machine, tracer->now, tracer->image);
        state->trust = trust;
        state->is_reached = state->is_stale = true;
        return;
    }
    const struct value *old_sp = stack_pointer(tracer, &state->machine);
    const struct value *new_sp = stack_pointer(tracer, tracer->now);
    walk->is_unbalanced |= old_sp->kind == VALUE_STACK && new_sp->kind == VALUE_STACK &&
                           old_sp->number != new_sp->number;
    state->is_stale |=
        machine_meet(&state->machine, tracer->now, tracer->image, first_id(to, IDS_BLOCK));
    state->is_stale |= trust > state->trust;
    state->trust = MAX_OF(state->trust, trust);
}

/* ---- Links ---- */

static struct link make_link(const struct tracer *tracer, enum link_kind kind, uint64_t target,
                             bool is_sure) {
    return (struct link){
        .site = tracer->walk->nodes.items[tracer->node].insn.address,
        .target = target,
        .function = tracer->node, /* until its trust is final */
        .kind = (uint8_t)kind,
        .trust = is_sure ? TRUST_OWN : TRUST_GUESSED,
    };
}

static void add_link(struct tracer *tracer, enum link_kind kind, uint64_t target, bool is_sure) {
    if (kind <= LINK_START || image_maps(tracer->image, target))
        ARRAY_PUSH(tracer->walk->links, make_link(tracer, kind, target, is_sure));
}

static bool has_relocation(const struct image *image, const struct insn *insn, uint64_t number) {
    for (uint64_t at = insn->address + 1; at + 4 <= insn_end(insn); at++) {
        const struct relocation *relocation = binary_relocation_at(image->binary, at);
        if (relocation && relocation->kind == RELOCATION_POINTER && relocation->target == number)
            return true;
    }
    return false;
}

/* Where the loader adjusts absolute addresses, a relocation tells one from a number. Elsewhere
 * we only set aside the round numbers that sizes and masks are. */
static void add_number(struct tracer *tracer, const struct insn *insn, uint64_t number,
                       bool is_usual_form) {
    const struct image *image = tracer->image;
    if (number < image->low || number >= image->high)
        return;
    if (image->isa->absolute_immediates && image->binary->position_independent) {
        if (has_relocation(image, insn, number))
            add_link(tracer, LINK_ADDRESS, number, true);
        return;
    }
    bool is_round = ((number + 1) & 0xfff) <= 1;
    struct link link = make_link(tracer, LINK_ADDRESS, number, is_usual_form && !is_round);
    link.is_number = true;
    if (image->absolute && image_maps(image, number))
        ARRAY_PUSH(tracer->walk->numbers, link);
}

static void record_place(struct tracer *tracer, const struct insn *insn,
                         const struct value *place) {
    enum link_kind kind = insn->op == OP_STORE || insn->op == OP_WRITE ? LINK_WRITE : LINK_READ;
    if (value_is_address(place, tracer->image)) {
        add_link(tracer, kind, place->number, true);
        if (kind == LINK_READ && image_zone(tracer->image, place->number) &&
            (insn->base == REGISTER_PC || place->kind == VALUE_ADDRESS) &&
            tracer->image->isa->alignment > 1)
            ARRAY_PUSH(tracer->walk->reads,
                       (struct range){place->number, place->number + insn->width});
    } else if ((place->kind == VALUE_INDEXED || place->kind == VALUE_ENTRY) && insn->offset != 0 &&
               (place->is_relative || tracer->image->absolute)) {
        add_link(tracer, kind, place->number, place->is_relative || insn->offset == place->number);
    }
}

static void record_result(struct tracer *tracer, const struct insn *insn,
                          const struct effect *effect) {
    const struct image *image = tracer->image;
    const struct value *result = &effect->result;
    if (insn->op == OP_COPY || insn->op == OP_ANCHOR || insn->op == OP_MASK ||
        insn->reg == REGISTER_TARGET)
        return;
    bool is_load = insn->op == OP_LOAD;
    if (is_load && (!value_is_address(&effect->place, image) || insn->width != image->word))
        return;
    bool is_address = result->kind == VALUE_ADDRESS || result->kind == VALUE_ANCHOR;
    if (is_load && (is_address || result->kind == VALUE_NUMBER)) {
        /* Loading from a literal pool or the GOT names the target; a variable names only itself. */
        uint64_t slot = effect->place.number;
        bool is_linkage = image_is_linkage(image, slot);
        bool names_it = is_linkage || image_zone(image, slot);
        if (is_address || (is_linkage && image->absolute))
            add_link(tracer, LINK_ADDRESS, result->number, names_it);
        else
            add_number(tracer, insn, result->number, names_it);
    } else if (is_address) {
        add_link(tracer, LINK_ADDRESS, result->number, true);
    } else if (result->kind == VALUE_NUMBER) {
        bool is_whole = image->isa->absolute_immediates && insn->base == REGISTER_NONE;
        add_number(tracer, insn, result->number,
                   is_whole || (insn->op == OP_INSERT && image->word == 4));
    } else if (insn->op == OP_SUM && insn->offset != 0 &&
               (result->kind == VALUE_INDEXED || result->kind == VALUE_ENTRY)) {
        if (result->is_relative)
            add_link(tracer, LINK_ADDRESS, result->number, false);
        else
            add_number(tracer, insn, result->number, false);
    }
}

static void record_indirect(struct tracer *tracer, const struct insn *insn,
                            const struct value *target) {
    struct walk *walk = tracer->walk;
    const struct node *node = &walk->nodes.items[tracer->node];
    bool is_call = insn->flow == FLOW_CALL_INDIRECT;
    unsigned opening = is_call ? OPEN_CALL : OPEN_JUMP;
    uint64_t pointer =
        target->number | (insn->flags & INSN_KEEPS_MODE ? insn->flags & INSN_THUMB : 0);
    if (target->kind == VALUE_BINDING) {
        add_link(tracer, is_call ? LINK_CALL : LINK_JUMP, target->number, true);
        walk->links.items[walk->links.count - 1].through_slot = true;
    } else if (value_is_address(target, tracer->image) &&
               image_zone(tracer->image, image_address(tracer->image, pointer))) {
        /* Windows rewrites read-only pointers, for control flow guard. */
        bool is_fixed = tracer->image->binary->format != FORMAT_PE || insn->op == OP_SUM;
        add_link(tracer, is_call ? LINK_CALL : LINK_JUMP, pointer, is_fixed);
        walk->traced_open |= is_fixed ? 0 : opening;
    } else if (!is_call && (target->kind == VALUE_ENTRY || target->kind == VALUE_INDEXED)) {
        ARRAY_PUSH(walk->dispatches, (struct dispatch){tracer->node, *target});
        bool is_closed = node->has_all_cases && target->limit + 1 == node->tried_limit;
        walk->traced_open |= is_closed ? 0 : opening;
    } else if (target->kind != VALUE_NUMBER || target->number != 0) { /* 0: an absent weak symbol */
        walk->traced_open |= opening;
    }
}

static void record_call(struct tracer *tracer, const struct insn *insn) {
    struct walk *walk = tracer->walk;
    if (insn->flow == FLOW_CALL)
        add_link(tracer, walk_call_is_void(walk, insn) ? LINK_FALL : LINK_CALL, insn->literal,
                 !walk_call_is_void(walk, insn));
    if (walk->code_argument.target != 0)
        return;
    struct value argument = machine_first_argument(tracer->now, tracer->image);
    if (value_is_address(&argument, tracer->image) &&
        image_zone(tracer->image, image_address(tracer->image, argument.number)))
        walk->code_argument = make_link(tracer, LINK_START, argument.number, true);
}

static void record_stack(struct tracer *tracer, const struct insn *insn,
                         const struct effect *effect) {
    struct walk *walk = tracer->walk;
    struct node *node = &walk->nodes.items[tracer->node];
    const struct value *sp = stack_pointer(tracer, tracer->now);
    bool is_known = sp->kind == VALUE_STACK;
    bool is_released = is_known && sp->number == 0;
    if (insn->stack != 0 || (insn->op == OP_SUM && insn->reg == tracer->image->isa->stack_pointer))
        tracer->after_epilogue = is_released;
    node->after_epilogue = tracer->after_epilogue;
    if (insn->flow == FLOW_RETURN) {
        walk->reaches_return = true;
        walk->is_unbalanced |= is_known && !is_released;
    }
    bool leaves = (insn->flow == FLOW_JUMP && node->taken == NO_INDEX) ||
                  (insn->flow == FLOW_JUMP_INDIRECT && effect->result.kind == VALUE_BINDING);
    walk->is_unbalanced |= leaves && is_known && !is_released && !walk->stated_end;
    bool overwrites_return_address = insn->op == OP_STORE && effect->place.kind == VALUE_STACK &&
                                     effect->place.number == 0 &&
                                     arch_is_x86(tracer->image->isa->arch);
    walk->traced_open |= overwrites_return_address ? OPEN_STACK : 0;
}

static void record(struct tracer *tracer, const struct insn *insn, const struct effect *effect) {
    struct walk *walk = tracer->walk;
    walk->nodes.items[tracer->node].trust = tracer->trust;
    walk->traced_open |= effect->loses_addresses ? OPEN_ADDRESS : 0;
    walk->traced_open |= insn->flags & INSN_OPAQUE ? OPEN_UNDECODED : 0;
    if (insn->flags & INSN_PADDING)
        return;
    if (effect->distance != 0)
        ARRAY_PUSH(walk->distances, effect->distance);
    record_stack(tracer, insn, effect);
    record_place(tracer, insn, &effect->place);
    record_result(tracer, insn, effect);
    if (insn->flags & INSN_IMMEDIATE)
        add_number(tracer, insn, insn->literal, insn->op == OP_STORE);
    if (insn->flow == FLOW_CALL_INDIRECT || insn->flow == FLOW_JUMP_INDIRECT)
        record_indirect(tracer, insn, &effect->result);
    if (insn->flow != FLOW_NEXT && insn->flow <= FLOW_CALL_INDIRECT &&
        walk->nodes.items[tracer->node].taken == NO_INDEX)
        record_call(tracer, insn);
}

/* ---- Steps ---- */

static void swap_machines(struct tracer *tracer) {
    struct machine *now = tracer->now;
    tracer->now = tracer->otherwise;
    tracer->otherwise = now;
}

static void close_guard(struct tracer *tracer) {
    if (tracer->guard != CONDITION_ALWAYS)
        machine_meet(tracer->now, tracer->otherwise, tracer->image,
                     first_id(tracer->node, IDS_GUARD));
    tracer->guard = CONDITION_ALWAYS;
}

static void enter_guard(struct tracer *tracer, unsigned condition) {
    if (condition < CONDITION_ALWAYS && (condition ^ 1) == tracer->guard) {
        swap_machines(tracer);
    } else if (condition != tracer->guard) {
        close_guard(tracer);
        if (condition != CONDITION_ALWAYS) {
            machine_copy(tracer->otherwise, tracer->now, tracer->image);
            machine_assume(tracer->now, tracer->image, condition);
            machine_assume(tracer->otherwise, tracer->image, condition ^ 1);
        }
    }
    tracer->guard = condition;
}

static void pass_on_jumps(struct tracer *tracer, const struct node *node) {
    const struct value *sp = stack_pointer(tracer, tracer->now);
    bool is_in_frame = sp->kind == VALUE_STACK && sp->number != 0;
    bool may_be_tail_call = node->needs_frame && !is_in_frame;
    pass_on(tracer, node->taken, may_be_tail_call ? TRUST_CODE : node->taken_trust);
    for (uint32_t i = 0; i < node->case_count; i++)
        pass_on(tracer, tracer->walk->cases.items[node->first_case + i], node->case_trust);
}

static void step(struct tracer *tracer, const struct node *node) {
    const struct insn *insn = &node->insn;
    enter_guard(tracer, insn->condition);
    struct effect effect;
    machine_step(tracer->now, tracer->image, insn, first_id(tracer->node, IDS_STEP), &effect);
    if (tracer->is_recording)
        record(tracer, insn, &effect);
    bool is_call = insn->flow == FLOW_CALL || insn->flow == FLOW_CALL_INDIRECT;
    if (is_call && insn->op != OP_ANCHOR)
        machine_call(tracer->now, tracer->image, first_id(tracer->node, IDS_CALL));
    if (is_call || insn->flow == FLOW_NEXT || insn->flow == FLOW_SYSTEM) {
        if (is_call || insn->flags & INSN_SETS_FLAGS)
            close_guard(tracer);
        return;
    }
    pass_on_jumps(tracer, node);
    if (tracer->guard != CONDITION_ALWAYS)
        swap_machines(tracer);
    tracer->guard = CONDITION_ALWAYS;
}

static void run_block(struct tracer *tracer, struct state *state) {
    struct walk *walk = tracer->walk;
    machine_copy(tracer->now, &state->machine, tracer->image);
    state->is_stale = false;
    tracer->trust = state->trust;
    tracer->after_epilogue = false;
    tracer->guard = CONDITION_ALWAYS;
    for (tracer->node = state->node;; walk->recovery->budget--) {
        const struct node *node = &walk->nodes.items[tracer->node];
        step(tracer, node);
        if (node->next == NO_INDEX)
            return;
        tracer->trust = MIN_OF(tracer->trust, node->next_trust);
        tracer->node = node->next;
        if (walk->nodes.items[tracer->node].state != NO_INDEX)
            break;
    }
    close_guard(tracer);
    pass_on(tracer, tracer->node, TRUST_OWN);
}

/* ---- Results ---- */

/* What lies between a function's start and its own code cannot be another function's. */
static void promote_enclosed_nodes(struct walk *walk) {
    uint64_t start = walk->nodes.items[0].insn.address;
    uint64_t end = start;
    for (size_t i = 0; i < walk->nodes.count && !walk->stated_end; i++)
        if (walk->nodes.items[i].trust == TRUST_OWN)
            end = MAX_OF(end, walk->nodes.items[i].insn.address);
    for (size_t i = 0; i < walk->nodes.count && walk->joins == 0; i++) {
        struct node *node = &walk->nodes.items[i];
        if (node->trust == TRUST_CODE && node->insn.address > start && node->insn.address < end)
            node->trust = TRUST_OWN;
    }
}

static void add_remaining_links(struct walk *walk) {
    addresses_sort(&walk->distances);
    /* On ARM, the literals of position-independent code are distances, even where we saw no use. */
    bool has_distances = !walk->image->isa->absolute_immediates &&
                         (walk->distances.count > 0 || walk->traced_open & OPEN_ADDRESS);
    for (size_t i = 0; i < walk->numbers.count; i++) {
        struct link link = walk->numbers.items[i];
        if (has_distances)
            link.trust = TRUST_GUESSED;
        if (!addresses_have(&walk->distances, link.target))
            ARRAY_PUSH(walk->links, link);
    }
    for (size_t i = 0; i < walk->exits.count; i++) {
        const struct exit *exit = &walk->exits.items[i];
        ARRAY_PUSH(walk->links, (struct link){.site = walk->nodes.items[exit->node].insn.address,
                                              .target = exit->pointer,
                                              .function = exit->node,
                                              .kind = exit->kind,
                                              .trust = exit->trust});
    }
}

static void finish_links(struct walk *walk) {
    promote_enclosed_nodes(walk);
    add_remaining_links(walk);
    for (size_t i = 0; i < walk->links.count; i++) {
        struct link *link = &walk->links.items[i];
        const struct node *node = &walk->nodes.items[link->function];
        link->trust =
            trust_least(link->trust, node->insn.flags & INSN_OPAQUE ? TRUST_GUESSED : node->trust);
        link->after_epilogue = node->after_epilogue;
        link->is_conditional = node->insn.condition != CONDITION_ALWAYS || node->tried_limit > 0;
    }
}

void trace_run(struct walk *walk) {
    struct machine machines[2];
    struct tracer tracer = {walk, walk->image, .now = &machines[0], .otherwise = &machines[1]};
    walk->links.count = walk->numbers.count = walk->distances.count = 0;
    walk->dispatches.count = walk->reads.count = 0;
    walk->traced_open = 0;
    walk->reaches_return = walk->is_unbalanced = false;
    walk->code_argument = (struct link){0};

    find_blocks(walk);
    start_at(walk, 0, TRUST_OWN);
    for (size_t i = 0; i < walk->guessed_roots.count; i++)
        start_at(walk, walk->guessed_roots.items[i], TRUST_GUESSED);
    for (bool ran = true; ran && walk->recovery->budget > 0;) {
        ran = false;
        walk->recovery->budget -= (int64_t)(walk->states.count / 8);
        for (size_t i = 0; i < walk->states.count; i++) {
            if (walk->states.items[i].is_stale) {
                run_block(&tracer, &walk->states.items[i]);
                ran = true;
            }
        }
    }
    tracer.is_recording = true;
    for (size_t i = 0; i < walk->states.count; i++)
        if (walk->states.items[i].is_reached)
            run_block(&tracer, &walk->states.items[i]);
    finish_links(walk);
}
