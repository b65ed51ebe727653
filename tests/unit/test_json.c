#include "unit.h"

#include "base/json.h"

static void assert_reprints(const char *text, unsigned flags, const char *expected) {
    AUTO_JSON *parsed = json_parse_with(bytes_of(text), flags, NULL);
    assert_non_null(parsed);
    AUTO_BUF printed = {0};
    json_print(&printed, parsed);
    assert_string_equal(buf_text(&printed), expected);
}

TEST(numbers_keep_their_text) {
    const char *text = "[9007199254740991,1.0,1e999,-0,{\"a\":18446744073709551615}]";
    assert_reprints(text, 0, text);
}

TEST(integers_are_exact_to_64_bits) {
    AUTO_JSON *doc = json_parse(
        bytes_of("{\"max\":18446744073709551615,\"over\":18446744073709551616,\"real\":1.5}"),
        NULL);
    assert_true(json_u64_or(doc, "max", 0) == UINT64_MAX);
    assert_int_equal(json_u64_or(doc, "over", 7), 7);
    assert_int_equal(json_u64_or(doc, "real", 7), 7);
    assert_int_equal(json_u64_or(doc, "MAX", 7), 7);
}

TEST(what_cjson_would_misread_is_refused) {
    static const char *const bad[] = {
        "01",       "1.",   "\"a\\u0000b\"", "\"a\\uZZZZ\"", "\"\\ud800\"",
        "\"\xff\"", "[1,]", "\"a\nb\"",      "{} tail",      "{\"a\":1,\"a\":2}",
        "0x40",     "",     "[1 2]",         "nul",
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct error err = {0};
        assert_null(json_parse(bytes_of(bad[i]), &err));
        assert_int_equal(err.kind, ERROR_INPUT);
    }
}

TEST(an_error_gives_line_and_column) {
    struct error err = {0};
    assert_null(json_parse(bytes_of("{\n  \"é\": 1,\n  \"ü\" 2}"), &err));
    assert_string_equal(err.message, "invalid JSON at line 3, column 7: expected ':'");
}

TEST(deep_nesting_names_the_limit) {
    char deep[JSON_MAX_DEPTH + 2] = {0};
    memset(deep, '[', JSON_MAX_DEPTH + 1);
    struct error err = {0};
    assert_null(json_parse(bytes_of(deep), &err));
    assert_non_null(strstr(err.message, "limit of 200"));
}

TEST(foreign_text_is_repaired_not_cut) {
    assert_reprints("\"a\\u0000b\\ud800c\xffz\\ud83d\\ude00\"", JSON_REPAIR_TEXT,
                    "\"a\uFFFDb\uFFFDc\uFFFDz\U0001F600\"");
}

TEST(printing_escapes_terminal_controls) {
    assert_reprints("\"\\u001b\x7f\xc2\x9b\"", 0, "\"\\u001b\\u007f\\u009b\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_their_text),
        cmocka_unit_test(integers_are_exact_to_64_bits),
        cmocka_unit_test(what_cjson_would_misread_is_refused),
        cmocka_unit_test(an_error_gives_line_and_column),
        cmocka_unit_test(deep_nesting_names_the_limit),
        cmocka_unit_test(foreign_text_is_repaired_not_cut),
        cmocka_unit_test(printing_escapes_terminal_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
