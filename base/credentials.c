#include "base/credentials.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

#define DIGITS "0123456789"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define ALNUM DIGITS UPPER LOWER
#define WORD ALNUM "_-"
#define BASE64 ALNUM "+/="

enum { NAME_MAX_BYTES = 80, VALUE_MAX_BYTES = 8192 };

/* A secret that a rule found. */
struct secret {
    const char *start;
    size_t len; /* 0 if there is none */
    const char *kind;
};

/* Bounded, so that a long run is not scanned again from each word in it. */
static size_t span(const char *text, const char *alphabet, size_t limit) {
    size_t len = 0;
    while (len < limit && text[len] && strchr(alphabet, text[len]))
        len++;
    return len;
}

/* Names have words, and at most a number or two. Generated keys change class all the time. */
static bool looks_generated(const char *text, size_t len) {
    size_t numbers = 0, capitals = 0;
    for (size_t i = 1; i < len; i++) {
        unsigned char before = (unsigned char)text[i - 1], c = (unsigned char)text[i];
        numbers += isdigit(c) && !isdigit(before);
        capitals += isupper(c) && islower(before);
    }
    return numbers >= 3 || (numbers + capitals >= 4 && (numbers + capitals) * 5 >= len);
}

static const struct {
    const char *prefix;
    const char *alphabet;
    size_t min_len; /* after the prefix */
    const char *kind;
    bool is_ambiguous; /* an ordinary name may start like this */
} vendors[] = {
    {"sk-ant-", WORD, 20, "Anthropic key"},
    {"sk-proj-", WORD, 20, "OpenAI key"},
    {"sk-", WORD, 20, "API key", true},
    {"ghp_", ALNUM, 30, "GitHub token"},
    {"gho_", ALNUM, 30, "GitHub token"},
    {"ghu_", ALNUM, 30, "GitHub token"},
    {"ghs_", ALNUM, 30, "GitHub token"},
    {"ghr_", ALNUM, 30, "GitHub token"},
    {"github_pat_", WORD, 30, "GitHub token"},
    {"glpat-", WORD, 20, "GitLab token"},
    {"xoxb-", WORD, 20, "Slack token"},
    {"xoxp-", WORD, 20, "Slack token"},
    {"xoxa-", WORD, 20, "Slack token"},
    {"xapp-", WORD, 20, "Slack token", true},
    {"hooks.slack.com/services/", ALNUM "/", 30, "Slack webhook"},
    {"AKIA", DIGITS UPPER, 16, "AWS key id"},
    {"ASIA", DIGITS UPPER, 16, "AWS key id"},
    {"AIza", WORD, 35, "Google key"},
    {"ya29.", WORD, 30, "Google token"},
    {"GOCSPX-", WORD, 20, "Google client secret"},
    {"sk_live_", ALNUM, 20, "Stripe key"},
    {"rk_live_", ALNUM, 20, "Stripe key"},
    {"sk_test_", ALNUM, 20, "Stripe key"},
    {"whsec_", BASE64, 24, "webhook secret"},
    {"npm_", ALNUM, 36, "npm token"},
    {"pypi-AgE", WORD, 50, "PyPI token"},
    {"hf_", ALNUM, 30, "Hugging Face token"},
    {"gsk_", ALNUM, 40, "Groq key"},
    {"xai-", ALNUM, 40, "xAI key"},
    {"dop_v1_", ALNUM, 40, "DigitalOcean token"},
    {"dckr_pat_", WORD, 20, "Docker token"},
    {"shpat_", ALNUM, 32, "Shopify token"},
    {"hvs.", WORD, 24, "Vault token", true},
    {"SG.", WORD ".", 60, "SendGrid key", true},
    {"AGE-SECRET-KEY-1", DIGITS UPPER, 50, "private key"},
};

static struct secret find_vendor_key(const char *at) {
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (*at != *vendors[i].prefix || !text_starts_with(at, vendors[i].prefix))
            continue;
        const char *tail = at + strlen(vendors[i].prefix);
        size_t len = span(tail, vendors[i].alphabet, VALUE_MAX_BYTES);
        if (len >= vendors[i].min_len && (!vendors[i].is_ambiguous || looks_generated(tail, len)))
            return (struct secret){at, (size_t)(tail - at) + len, vendors[i].kind};
    }
    return (struct secret){0};
}

static struct secret find_signed_token(const char *at) {
    const char *end = at;
    for (int part = 0; part < 2; part++) {
        if (!text_starts_with(end, "eyJ"))
            return (struct secret){0};
        end += span(end, WORD, VALUE_MAX_BYTES);
        if (*end++ != '.')
            return (struct secret){0};
    }
    size_t signature = span(end, WORD, VALUE_MAX_BYTES);
    return (struct secret){at, signature < 16 ? 0 : (size_t)(end - at) + signature, "JWT"};
}

/* Only the key's body goes. One that was cut short ends with its last full line. */
static struct secret find_private_key(const char *at) {
    if (!text_starts_with(at, "BEGIN "))
        return (struct secret){0};
    size_t title = span(at, UPPER " ", NAME_MAX_BYTES);
    if (!memmem(at, title, "PRIVATE KEY", strlen("PRIVATE KEY")) ||
        !text_starts_with(at + title, "-----"))
        return (struct secret){0};
    const char *start = at + title + strlen("-----");
    start += span(start, " \r\n", NAME_MAX_BYTES);
    const char *end = memmem(start, strnlen(start, 2 * (size_t)VALUE_MAX_BYTES), "-----", 5);
    if (!text_starts_with(end, "-----END ")) {
        end = start;
        for (size_t len; (len = span(end, BASE64 "\\", VALUE_MAX_BYTES)) >= 40;)
            end += len + span(end + len, " \r\n", NAME_MAX_BYTES);
    }
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    size_t len = (size_t)(end - start);
    return (struct secret){start, looks_generated(start, len) ? len : 0, "private key"};
}

static bool is_placeholder(const char *value, size_t len) {
    static const char *const words[] = {"password", "pass", "passwd", "secret", "pwd", "token"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (len == strlen(words[i]) && strncasecmp(value, words[i], len) == 0)
            return true;
    return len == 0 || strchr("$%*", *value);
}

static struct secret find_url_password(const char *at) {
    const char *user = at + span(at, ALNUM "+", NAME_MAX_BYTES);
    if (!text_starts_with(user, "://"))
        return (struct secret){0};
    user += strlen("://");
    const char *colon = user + span(user, WORD ".%+", NAME_MAX_BYTES);
    if (*colon != ':')
        return (struct secret){0};
    size_t len = span(colon + 1, WORD ".~%!$&*+=^", VALUE_MAX_BYTES);
    bool found = colon[1 + len] == '@' && !is_placeholder(colon + 1, len);
    return (struct secret){colon + 1, found ? len : 0, "password"};
}

static struct secret find_authorization(const char *at) {
    bool is_bearer = strncasecmp(at, "Bearer ", strlen("Bearer ")) == 0;
    bool is_basic = strncasecmp(at, "Authorization: Basic ", strlen("Authorization: Basic ")) == 0;
    if (!is_bearer && !is_basic)
        return (struct secret){0};
    const char *value = at + strlen(is_bearer ? "Bearer " : "Authorization: Basic ");
    size_t len = span(value, BASE64 "_-.~", VALUE_MAX_BYTES);
    bool found = is_basic ? len >= 12 : len >= 20 && looks_generated(value, len);
    return (struct secret){value, found ? len : 0, "token"};
}

static bool name_ends_with(const char *name, size_t len, const char *const *endings) {
    for (; *endings; endings++)
        if (len >= strlen(*endings) &&
            strncasecmp(name + len - strlen(*endings), *endings, strlen(*endings)) == 0)
            return true;
    return false;
}

/* NAME=value, NAME: value and "NAME": "value". Code assigns to such names too, so the value must
 * look like a secret and not like an expression. */
static struct secret find_assignment(const char *at) {
    static const char *const passwords[] = {"password", "passwd", "passphrase", NULL};
    static const char *const keys[] = {"secret",      "token",      "apikey",     "api_key",
                                       "api-key",     "secret_key", "access_key", "secretkey",
                                       "private_key", "accountkey", NULL};
    size_t name = span(at, WORD, NAME_MAX_BYTES);
    const char *sign = at + name + span(at + name, "\"' \\", 4);
    if (*sign != '=' && *sign != ':')
        return (struct secret){0};
    const char *value = sign + 1 + span(sign + 1, "\"' \\", 4);
    if (name_ends_with(at, name, passwords)) {
        size_t len = span(value, WORD "!@#$%^&*+/=?~", VALUE_MAX_BYTES);
        bool is_literal = value[-1] == '"' || value[-1] == '\'' || value == at + name + 1;
        bool has_digit = span(value, UPPER LOWER "_-!@#$%^&*+/=?~", len) < len;
        bool found = len >= 6 && has_digit && !is_placeholder(value, len) && value[len] != '(' &&
                     (is_literal || *sign == ':' || looks_generated(value, len));
        return (struct secret){value, found ? len : 0, "password"};
    }
    if (!name_ends_with(at, name, keys))
        return (struct secret){0};
    size_t len = span(value, BASE64 "_-", VALUE_MAX_BYTES);
    bool found = len >= 16 && value[len] != '(' && looks_generated(value, len);
    return (struct secret){value, found ? len : 0, "secret"};
}

static struct secret find_secret(const char *at) {
    static struct secret (*const rules[])(const char *) = {
        find_vendor_key,   find_signed_token,  find_private_key,
        find_url_password, find_authorization, find_assignment,
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        struct secret secret = rules[i](at);
        if (secret.len == 0)
            continue;
        /* A value may be a key of a known form, which can run further and has a better name. */
        struct secret known = find_signed_token(secret.start);
        if (known.len == 0)
            known = find_vendor_key(secret.start);
        return known.len >= secret.len ? known : secret;
    }
    return (struct secret){0};
}

char *credentials_hide(const char *text) {
    AUTO_BUF hidden = {0};
    const char *copied = text;
    for (const char *at = text; *at;) {
        if (!isalnum((unsigned char)*at)) {
            at += *at == '\\' && (at[1] == 'n' || at[1] == 't') ? 2 : 1; /* escaped text */
            continue;
        }
        struct secret secret = find_secret(at);
        if (secret.len == 0) {
            while (isalnum((unsigned char)*at))
                at++;
            continue;
        }
        buf_append(&hidden, copied, (size_t)(secret.start - copied));
        buf_printf(&hidden, "[masked: %s]", secret.kind);
        at = copied = secret.start + secret.len;
    }
    buf_add(&hidden, copied);
    return buf_take(&hidden);
}
