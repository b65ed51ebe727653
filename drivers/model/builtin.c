/* A rule-based explorer that stands in for a model. It reads only the conversation, keeps its state
 * in its checkpoint, and does not read the goal. It tries the textbook's guesses, looks at the
 * layout, and then walks the call graph. */
#include "base/number.h"
#include "base/sha256.h"
#include "base/text.h"
#include "drivers/model/driver.h"
#include "templates/orchestrate.h"

#include <inttypes.h>

enum { STEP_TEXTBOOK, STEP_LAYOUT, STEP_STRINGS, STEP_DONE = 6 };
enum { PLACES_A_TURN = 12, FUNCTIONS_A_TURN = 4, MAX_TODO = 12, WINDOW_BYTES = 12 };

static const char step_prefix[] = "step ";

struct explorer {
    const struct conversation *conversation;
    cJSON *sheet, *guesses, *claims;
    uint64_t step;
    struct strlist todo; /* virtual addresses of functions, in hex */
};

static void explorer_release(struct explorer *explorer) {
    json_release(&explorer->sheet);
    json_release(&explorer->guesses);
    strlist_release(&explorer->todo);
}

static uint64_t number_at(const cJSON *object, const char *path) {
    uint64_t number = json_u64_or(object, path, 0);
    const char *text = json_text(object, path);
    return text && !number_parse_u64(text, &number) ? 0 : number;
}

static void read_step(struct explorer *explorer, const char *next) {
    if (text_starts_with(next, step_prefix))
        explorer->step = strtoull(next + strlen(step_prefix), NULL, 10);
}

static void plan(struct explorer *explorer, const char *address) {
    uint64_t number;
    if (address && number_parse_u64(address, &number) && explorer->todo.count < MAX_TODO &&
        !strlist_has(&explorer->todo, address))
        strlist_add(&explorer->todo, address);
}

/* A goal could imitate our headings, so the last sheet and what follows it count. */
static void read_opening(struct explorer *explorer, bool with_handoff) {
    struct bytes rest = buf_bytes(&explorer->conversation->opening), line;
    while (bytes_next_line(&rest, &line)) {
        AUTO_FREE char *text = xstrndup((const char *)line.data, line.len);
        if (text_equal(text, "# FACT SHEET") && bytes_next_line(&rest, &line)) {
            json_release(&explorer->sheet);
            explorer->sheet = json_parse_foreign(line);
            explorer->step = 0;
        } else if (with_handoff && text_starts_with(text, "> next: ")) {
            read_step(explorer, text + strlen("> next: "));
        } else if (with_handoff && text_starts_with(text, "> todo: ")) {
            plan(explorer, text + strlen("> todo: "));
        }
    }
}

static void recall(struct explorer *explorer) {
    const struct strlist *messages = &explorer->conversation->messages;
    read_opening(explorer, messages->count == 1);
    if (messages->count == 1)
        return;
    AUTO_JSON *own = json_parse_foreign(bytes_of(messages->items[messages->count - 2]));
    read_step(explorer, json_text(own, "checkpoint.next"));
    const cJSON *todo = json_at(own, "checkpoint.todo"), *item;
    cJSON_ArrayForEach (item, todo) {
        plan(explorer, json_as_text(item));
    }
}

static cJSON *claim(struct explorer *explorer, const char *kind) {
    cJSON *object = json_add_object(explorer->claims, NULL);
    json_add_text(object, "kind", kind);
    return object;
}

static cJSON *observe(struct explorer *explorer, const char *kind) {
    cJSON *object = claim(explorer, kind);
    json_add_bool(object, "observe", true);
    return object;
}

static void at_address(cJSON *object, const char *key, const char *va) {
    json_add_text(object, key, va);
    json_add_text(object, "space", "va");
}

static void guess(struct explorer *explorer, const char *list) {
    const cJSON *guesses = json_get(explorer->guesses, list), *item;
    cJSON_ArrayForEach (item, guesses) {
        json_add(explorer->claims, NULL, json_copy(item));
    }
}

/* Differs as the ledger grows, so that another run looks elsewhere. */
static uint64_t scatter(const struct explorer *explorer, unsigned index) {
    AUTO_FREE char *seed = xasprintf("%u %s", index, buf_text(&explorer->conversation->opening));
    struct sha256 hash = sha256_of(bytes_of(seed));
    hash.hex[12] = '\0';
    return strtoull(hash.hex, NULL, 16);
}

static void learn(struct explorer *explorer, const cJSON *result) {
    const cJSON *evidence = json_get(result, "evidence"), *item;
    const cJSON *callees = json_get(evidence, "callees");
    cJSON_ArrayForEach (item, callees) {
        if (!json_is_true(item, "import"))
            plan(explorer, json_text(item, "va"));
    }
    const cJSON *references = json_get(evidence, "referenced_by");
    const cJSON *user = cJSON_IsArray(references) ? references->child : NULL;
    AUTO_FREE char *va = xasprintf("0x%" PRIx64, number_at(explorer->sheet, "image_base") +
                                                     number_at(user, "function_rva"));
    if (json_is_true(user, "certain") && json_text(user, "function_rva"))
        plan(explorer, va);
    if (json_is_true(evidence, "inside_function.certain"))
        plan(explorer, json_text(evidence, "inside_function.va"));
    /* Bytes that were read in one place suggest that they identify it. */
    const char *bytes = json_text(evidence, "actual");
    if (json_text_is(result, "kind", "bytes_at") && json_text_is(result, "verdict", "OBSERVED") &&
        bytes && bytes[strspn(bytes, "0")]) {
        cJSON *unique = claim(explorer, "pattern_present");
        json_add_text(unique, "pattern", bytes);
        json_add_u64(unique, "count", 1);
    }
}

static void read_results(struct explorer *explorer) {
    const struct strlist *messages = &explorer->conversation->messages;
    struct bytes rest = bytes_of(messages->items[messages->count - 1]), line;
    while (bytes_next_line(&rest, &line)) {
        AUTO_JSON *result = json_parse_foreign(line);
        learn(explorer, result);
    }
}

static void look_for_functions(struct explorer *explorer) {
    const cJSON *strings = json_get(explorer->sheet, "strings"), *item;
    unsigned count = 0;
    cJSON_ArrayForEach (item, strings) {
        if (count++ % PLACES_A_TURN == 0)
            json_add_text(observe(explorer, "references"), "to", json_text(item, "offset"));
    }
    const cJSON *sections = json_get(explorer->sheet, "sections"), *code = NULL;
    cJSON_ArrayForEach (item, sections) {
        if (json_is_true(item, "code") && number_at(item, "size") > number_at(code, "size"))
            code = item;
    }
    uint64_t size = number_at(code, "size");
    for (unsigned i = 0; size && i < FUNCTIONS_A_TURN; i++)
        json_add_hex(observe(explorer, "function_at"), "offset",
                     number_at(code, "offset") + scatter(explorer, i) % size);
}

static void try_textbook(struct explorer *explorer) {
    guess(explorer, "textbook");
    const char *entry = json_text(explorer->sheet, "entry.va");
    const cJSON *prologue = json_get(json_get(explorer->guesses, "prologues"),
                                     json_text_or(explorer->sheet, "arch", ""));
    if (entry && prologue) {
        cJSON *opens = claim(explorer, "instructions");
        at_address(opens, "offset", entry);
        json_add(opens, "mnemonics", json_copy(prologue));
        at_address(observe(explorer, "instructions"), "offset", entry);
        plan(explorer, entry);
    }
    if (prologue)
        look_for_functions(explorer);
}

static void read_window(struct explorer *explorer, uint64_t offset) {
    uint64_t size = number_at(explorer->sheet, "size");
    if (offset >= size)
        return;
    cJSON *window = observe(explorer, "bytes_at");
    json_add_hex(window, "offset", offset);
    json_add_u64(window, "length", MIN_OF(size - offset, WINDOW_BYTES));
}

static void look_at_layout(struct explorer *explorer) {
    const cJSON *sections = json_get(explorer->sheet, "sections"), *section;
    unsigned count = 0;
    cJSON_ArrayForEach (section, sections) {
        if (json_get(section, "offset") && count++ < PLACES_A_TURN)
            read_window(explorer, number_at(section, "offset"));
    }
    uint64_t size = number_at(explorer->sheet, "size");
    for (unsigned i = 0; size && i < (count ? FUNCTIONS_A_TURN : PLACES_A_TURN); i++)
        read_window(explorer, scatter(explorer, i) % size);
}

static void walk(struct explorer *explorer) {
    struct strlist later = {0};
    for (size_t i = 0; i < explorer->todo.count; i++) {
        const char *va = explorer->todo.items[i];
        if (i >= FUNCTIONS_A_TURN) {
            strlist_add(&later, va);
            continue;
        }
        at_address(claim(explorer, "function_at"), "offset", va);
        at_address(observe(explorer, "calls"), "from", va);
        /* This is often undecided, so every other turn does without it and can be grounded. */
        if (explorer->step % 2 == 0)
            at_address(claim(explorer, "reachable_from_entry"), "offset", va);
    }
    strlist_release(&explorer->todo);
    explorer->todo = later;
}

static void explore_file(struct explorer *explorer) {
    read_results(explorer);
    if (explorer->step == STEP_TEXTBOOK) {
        try_textbook(explorer);
        return;
    }
    if (explorer->step == STEP_LAYOUT)
        look_at_layout(explorer);
    if (explorer->step == STEP_STRINGS)
        guess(explorer, "strings");
    walk(explorer);
}

static void explore_folder(struct explorer *explorer) {
    if (explorer->step == STEP_TEXTBOOK) {
        guess(explorer, "folder");
        return;
    }
    const cJSON *entries = json_get(explorer->sheet, "entries"), *entry;
    uint64_t files = 0;
    cJSON_ArrayForEach (entry, entries) {
        const char *name = json_as_text(entry);
        if (!name || text_ends_with(name, "/") || files++ / PLACES_A_TURN != explorer->step - 1)
            continue;
        cJSON *first_line = observe(explorer, "file_lines");
        json_add_text(first_line, "path", name);
        json_add_u64(first_line, "from", 1);
    }
}

static void add_checkpoint(const struct explorer *explorer, cJSON *reply) {
    cJSON *checkpoint = json_add_object(reply, "checkpoint");
    json_add_texts(checkpoint, "todo", &explorer->todo);
    json_add_textf(checkpoint, "next", "%s%" PRIu64, step_prefix, explorer->step + 1);
}

static void start(UNUSED void *state, struct attempt *attempt) {
    AUTO_JSON *reply = json_new_object();
    AUTO(explorer_release)
    struct explorer explorer = {
        attempt->request->conversation,
        .guesses = memory_checked(json_parse(bytes_of(template_orchestrate_builtin_json), NULL)),
        .claims = json_add_array(reply, "claims")};
    recall(&explorer);
    bool is_folder = json_text_is(explorer.sheet, "format", "folder");
    if (explorer.step < STEP_DONE)
        (is_folder ? explore_folder : explore_file)(&explorer);
    if (explorer.claims->child) {
        add_checkpoint(&explorer, reply);
    } else {
        /* If the task is reopened with another goal, the survey starts again. */
        json_add_textf(json_add_object(reply, "checkpoint"), "next", "%s0", step_prefix);
        json_add_text(reply, "done", json_text(explorer.guesses, "summary"));
    }
    json_print(&attempt->reply.text, reply);
    attempt->reply.kind = REPLY_TEXT;
    attempt->done(attempt);
}

const struct driver driver_builtin = {"builtin", "mock", .start = start};
