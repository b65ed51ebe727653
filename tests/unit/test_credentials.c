/* The samples are made up, and put together from parts so that no scanner takes them for real. */
#include "unit.h"

#include "base/base64.h"
#include "base/credentials.h"

#define TAIL "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
#define KEY_LINE TAIL TAIL "\n"
#define KEY_MARK(word)                                                                             \
    "-----" word " RSA PRIVATE"                                                                    \
    " KEY-----"

static void expect(const char *text, const char *expected) {
    AUTO_FREE char *hidden = credentials_hide(text);
    assert_string_equal(hidden, expected);
    AUTO_FREE char *again = credentials_hide(hidden);
    assert_string_equal(again, expected);
}

TEST(keys_of_a_known_form_are_hidden) {
    expect("use sk-ant-"
           "api03-" TAIL ", then go",
           "use [masked: Anthropic key], then go");
    expect("(ghp_" TAIL ")", "([masked: GitHub token])");
    expect("id=AKIA"
           "ABCDEFGHIJ234567;",
           "id=[masked: AWS key id];");
    expect("OPENAI_API_KEY=sk-" TAIL, "OPENAI_API_KEY=[masked: API key]");
    expect("{\"out\":\"x\\nhf_" TAIL "\"}", "{\"out\":\"x\\n[masked: Hugging Face token]\"}");
    expect("token: eyJ" TAIL ".eyJ" TAIL "." TAIL ".", "token: [masked: JWT].");
}

TEST(secrets_are_hidden_by_their_place) {
    expect("postgres://app:s3cr3t!@db:5432/x", "postgres://app:[masked: password]@db:5432/x");
    expect("-H 'Authorization: Bearer " TAIL "'", "-H 'Authorization: Bearer [masked: token]'");
    expect("Authorization: Basic dXNlcjpwYXNzd29yZA==", "Authorization: Basic [masked: token]");
    expect("DB_PASSWORD=hunter22 make", "DB_PASSWORD=[masked: password] make");
    expect("{\"client_secret\": \"" TAIL "\"}", "{\"client_secret\": \"[masked: secret]\"}");
    expect("aws_secret_access_key = " TAIL "/+x", "aws_secret_access_key = [masked: secret]");
}

TEST(a_private_key_is_hidden_even_when_cut_short) {
    expect(KEY_MARK("BEGIN") "\n" KEY_LINE "AB==\n" KEY_MARK("END") "\nrule",
           KEY_MARK("BEGIN") "\n[masked: private key]\n" KEY_MARK("END") "\nrule");
    expect(KEY_MARK("BEGIN") "\n" KEY_LINE KEY_LINE "Never print it.",
           KEY_MARK("BEGIN") "\n[masked: private key]\nNever print it.");
}

TEST(ordinary_text_stays_verbatim) {
    static const char *const texts[] = {
        "commit 3f734c6a9b1d4e8f0a2b3c4d5e6f708192a3b4c5 and sha256 " TAIL TAIL,
        "the task-management-system-overview and sk-learn-compatible-estimator-v2",
        "token = lexer_next_token_from_utf8_input(stream); max_token: 4096",
        "password = read_password2(prompt); PASSWORD=$DB_PASS1; password: required",
        "https://example.com:8443/a@b and postgres://user:password@host and ssh://git@host:22",
        "secret: my-application-secret-name, token=getAccessTokenFromCache",
        "Bearer authentication_is_documented_elsewhere",
        "match lines from " KEY_MARK("BEGIN") " up to " KEY_MARK("END"),
        "Größe, 約束 \\",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect(texts[i], texts[i]);
}

TEST(base64_is_decoded_or_refused) {
    AUTO_BUF out = {0};
    assert_true(base64_decode("Zm9v\nYmE=", &out));
    assert_string_equal(buf_text(&out), "fooba");
    assert_false(base64_decode("Zm9v!", &out));
    assert_false(base64_decode("Zg==Zg", &out));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_of_a_known_form_are_hidden),
        cmocka_unit_test(secrets_are_hidden_by_their_place),
        cmocka_unit_test(a_private_key_is_hidden_even_when_cut_short),
        cmocka_unit_test(ordinary_text_stays_verbatim),
        cmocka_unit_test(base64_is_decoded_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
