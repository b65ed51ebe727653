/* Carries verdicts along `depends_on`. The outcome does not depend on the claims' order:
 *  1. In topological order, a claim that rests on an unknown or undecided one becomes undecided.
 *  2. What that order never reaches lies on or behind a cycle, and is undecided too.
 *  3. Everything that rests on a claim which is still refuted is invalidated. */
#include "base/map.h"
#include "verifier/batch.h"

#define AMBIGUOUS UINT64_MAX

struct node {
    struct {
        size_t *items;
        size_t count, capacity;
    } dependants;
    size_t waiting; /* dependencies that are not settled yet */
};

struct graph {
    struct result *results;
    struct node *nodes;
    size_t *queue;
    size_t count, queued;
};

static void undecide(struct result *result, const char *id, const char *why) {
    if (result->verdict != VERDICT_INCONCLUSIVE)
        result_overrule(result, VERDICT_INCONCLUSIVE, "it depends on '%.80s', %s", id, why);
}

static void link_claim(struct graph *graph, size_t index, const struct map *ids) {
    struct result *result = &graph->results[index];
    const cJSON *list = claim_member(result->claim, "depends_on");
    if (!list)
        return;
    bool is_list = cJSON_IsArray(list);
    result->depends_on = xcalloc((size_t)cJSON_GetArraySize(list) + 1, sizeof(size_t));
    for (const cJSON *item = is_list ? list->child : list; item;
         item = is_list ? item->next : NULL) {
        const char *id = claim_id_text(item);
        if (!id)
            continue; /* already judged as malformed */
        const uint64_t *found = map_find(ids, bytes_of(id));
        if (!found || *found == AMBIGUOUS) {
            undecide(result, id,
                     found ? "the id of several claims" : "which is no claim's id here");
            continue;
        }
        size_t other = (size_t)*found - 1;
        result->depends_on[result->dependency_count++] = other;
        graph->nodes[index].waiting++;
        ARRAY_PUSH(graph->nodes[other].dependants, index);
    }
}

static void link_claims(struct graph *graph) {
    AUTO_MAP ids = {0};
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->results[i].id) {
            uint64_t *slot = map_slot(&ids, bytes_of(graph->results[i].id));
            *slot = *slot ? AMBIGUOUS : i + 1;
        }
    }
    for (size_t i = 0; i < graph->count; i++)
        link_claim(graph, i, &ids);
}

static void spread_undecided(struct graph *graph) {
    graph->queued = 0;
    for (size_t i = 0; i < graph->count; i++)
        if (!graph->nodes[i].waiting)
            graph->queue[graph->queued++] = i;
    for (size_t next = 0; next < graph->queued; next++) {
        const struct result *settled = &graph->results[graph->queue[next]];
        const struct node *node = &graph->nodes[graph->queue[next]];
        for (size_t i = 0; i < node->dependants.count; i++) {
            size_t dependant = node->dependants.items[i];
            if (settled->verdict == VERDICT_INCONCLUSIVE)
                undecide(&graph->results[dependant], settled->id, "which is undecided");
            if (--graph->nodes[dependant].waiting == 0)
                graph->queue[graph->queued++] = dependant;
        }
    }
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].waiting)
            result_overrule(&graph->results[i], VERDICT_INCONCLUSIVE,
                            "its dependencies are circular");
}

static void spread_invalidated(struct graph *graph) {
    graph->queued = 0;
    for (size_t i = 0; i < graph->count; i++)
        if (graph->results[i].verdict == VERDICT_REFUTED)
            graph->queue[graph->queued++] = i;
    for (size_t next = 0; next < graph->queued; next++) {
        const struct result *fallen = &graph->results[graph->queue[next]];
        const struct node *node = &graph->nodes[graph->queue[next]];
        for (size_t i = 0; i < node->dependants.count; i++) {
            struct result *dependant = &graph->results[node->dependants.items[i]];
            if (dependant->verdict == VERDICT_INVALIDATED)
                continue;
            if (dependant->verdict != VERDICT_REFUTED)
                graph->queue[graph->queued++] = node->dependants.items[i];
            result_overrule(
                dependant, VERDICT_INVALIDATED, "it depends on '%.80s', which %s", fallen->id,
                fallen->verdict == VERDICT_REFUTED ? "is refuted" : "rests on a refuted claim");
        }
    }
}

void batch_apply_dependencies(struct batch *batch) {
    size_t count = batch->report->count;
    AUTO_FREE struct node *nodes = xcalloc(count + 1, sizeof *nodes);
    AUTO_FREE size_t *queue = xcalloc(count + 1, sizeof *queue);
    struct graph graph = {batch->report->results, nodes, queue, count, 0};
    link_claims(&graph);
    spread_undecided(&graph);
    spread_invalidated(&graph);
    for (size_t i = 0; i < count; i++)
        free(nodes[i].dependants.items);
}
