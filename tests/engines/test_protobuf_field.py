# 1: 150 and 1; 2: "hello"; 3: {1: 150}; 4: the float 1.0; 5: -2; 6: ff fe; 7: a group {1: 9}; 8: ""
MESSAGE = (
    "089601 120568656c6c6f 1a03089601 250000803f 28feffffffffffffffff01 0801 3202fffe 3b08093c 4200".replace(
        " ", ""
    )
)


def test_each_type_and_value_is_judged_on_the_same_entry(judge):
    expected = [
        ("VERIFIED", {"field": 1, "value": 1}),
        ("VERIFIED", {"field": 1, "type": "varint", "value": "0x96"}),
        ("VERIFIED", {"field": 2, "type": "string", "value": "hello"}),
        ("VERIFIED", {"field": 2, "type": "bytes", "value": "68 65 6c 6c 6f"}),
        ("VERIFIED", {"field": 3, "type": "nested_message"}),
        ("VERIFIED", {"field": 4, "value": "0x3f800000"}),
        ("VERIFIED", {"field": 5, "value": -2}),
        ("VERIFIED", {"field": 7, "type": "group", "value": "0809"}),
        ("VERIFIED", {"field": 8, "type": "string", "value": ""}),
        ("VERIFIED", {"field": 1, "value": 150, "offset": 12, "length": 3}),
        ("REFUTED", {"field": 1, "value": 9}),
        ("REFUTED", {"field": 2, "value": "hell"}),
        ("REFUTED", {"field": 4, "type": "varint"}),
        ("REFUTED", {"field": 4, "value": 2**32 + 0x3F800000}),
        ("REFUTED", {"field": 6, "type": "string"}),
        ("REFUTED", {"field": 6, "type": "nested_message"}),
        ("REFUTED", {"field": 9}),
        ("OBSERVED", {"field": 2, "observe": True}),
        ("INCONCLUSIVE", {"field": 0}),
        ("INCONCLUSIVE", {"field": 1, "value": "0801", "data": "0a020801"}),
        ("INCONCLUSIVE", {"field": 7, "value": "08 09"}),
        ("REFUTED", {"field": 1, "value": "0802", "data": "0a020801"}),
        ("INCONCLUSIVE", {"field": 4, "type": "fixed32", "value": 2**32 + 0x3F800000}),
        ("INCONCLUSIVE", {"field": 4, "value": 1.5}),
        ("INCONCLUSIVE", {"field": 1, "length": 5}),  # the message is cut short after the field
        ("INCONCLUSIVE", {"field": 9, "length": 5}),
        ("INCONCLUSIVE", {"field": 1, "data": "0801", "offset": 0}),
        ("INCONCLUSIVE", {"field": 1, "value": 0, "data": "0880808080808080808002"}),  # 65 bits
    ]
    results = judge(*({"kind": "protobuf_field", **params} for _, params in expected), target=MESSAGE)
    assert [(result["verdict"], params) for result, (_, params) in zip(results, expected)] == expected


def test_a_refutation_shows_what_is_there(judge):
    value, field = judge(
        *({"kind": "protobuf_field", **params} for params in ({"field": 1, "value": 2}, {"field": 9})),
        target=MESSAGE,
    )
    assert [entry["value"] for entry in value["evidence"]["entries"]] == [150, 1]
    assert field["evidence"]["present_fields"] == [f"field_{number}" for number in range(1, 9)]


def test_data_from_elsewhere_and_a_second_spelling_weigh_nothing(judge):
    claims = (
        {"field": 1, "value": 5, "data": "0805"},
        {"field": 1, "value": 150},
        {"field": 1, "value": "0x96", "length": 3},
    )
    results = judge(*({"kind": "protobuf_field", **params} for params in claims), target=MESSAGE)
    assert [(result["verdict"], result["weight"] > 0) for result in results] == [
        ("VERIFIED", False),
        ("VERIFIED", True),
        ("VERIFIED", False),
    ]
