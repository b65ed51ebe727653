#include "drivers/model/conversation.h"

void conversation_release(struct conversation *conversation) {
    buf_release(&conversation->instructions);
    buf_release(&conversation->opening);
    strlist_release(&conversation->messages);
    *conversation = (struct conversation){0};
}

size_t conversation_bytes(const struct conversation *conversation) {
    size_t total = conversation->instructions.len + conversation->opening.len;
    for (size_t i = 0; i < conversation->messages.count; i++)
        total += strlen(conversation->messages.items[i]);
    return total;
}

void conversation_system_text(const struct conversation *conversation, struct buf *out) {
    buf_printf(out, "%s\n%s", buf_text(&conversation->instructions),
               buf_text(&conversation->opening));
}
