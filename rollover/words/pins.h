/* Rules that stand in every opening of a chain. They are records of the messages' journal. */
#pragma once
#include "rollover/chain/chain.h"

/* So that they fit into the smallest channel. */
enum { PINS_MAX_BYTES = 3000, PINS_MAX_COUNT = 20 };

/* Each list has the oldest first. */
struct pins {
    struct strlist of_user;
    /* Made from an agent CLI's shell, with no sign in its transcript that the user typed them. */
    struct strlist of_session;
};

/* Start from {0}. */
void pins_collect(const cJSON *records, struct pins *pins);
int pins_read(const struct chain *chain, struct pins *pins, struct error *err);
void pins_release(struct pins *pins);
/* Whether pins_collect needs this record. */
bool pins_rest_on(const cJSON *record);

/* These need the chain's lock. */
int pins_add(const struct chain *chain, const char *rule, bool from_session, struct error *err);
int pins_remove(const struct chain *chain, const char *rule, struct error *err);
