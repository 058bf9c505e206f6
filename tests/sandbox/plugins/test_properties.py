import pytest

from sandbox.plugins.properties import from_struct, ignore_changes, keep_secrets, reveal, secret, to_struct


@pytest.mark.parametrize(
    ("path", "new", "old", "expected"),
    [
        ("a.b", {"a": {"b": 1, "c": 1}}, {"a": {"b": 2, "c": 2}}, {"a": {"b": 2, "c": 1}}),
        ("a", {"a": 1}, {}, {}),
        ("a", {}, {"a": 1}, {"a": 1}),
        ('tags["x.y"]', {"tags": {"x.y": "1", "z": "1"}}, {"tags": {"x.y": "2"}}, {"tags": {"x.y": "2", "z": "1"}}),
        ("a[1]", {"a": [1, 1]}, {"a": [2, 2]}, {"a": [1, 2]}),
        ("a[*].b", {"a": [{"b": 1}, {"b": 1}]}, {"a": [{"b": 2}]}, {"a": [{"b": 2}, {"b": 1}]}),
        ("a.b", {"a": {"b": 1}}, {}, {"a": {"b": 1}}),
    ],
)
def test_an_ignored_path_keeps_its_old_value(path, new, old, expected):
    assert ignore_changes(new, old, [path]) == expected


def test_only_what_was_secret_stays_secret():
    inputs = {"tags": {"a": secret("x"), "b": "y"}, "ids": ["1", secret("2")]}
    outputs = {"tags": {"a": "x", "b": "y"}, "ids": ["2", "1"], "arn": "z"}
    marked = keep_secrets(outputs, inputs)
    assert marked == {"tags": {"a": secret("x"), "b": "y"}, "ids": secret(["2", "1"]), "arn": "z"}
    assert reveal(marked) == outputs


def test_whole_numbers_come_back_whole():
    assert repr(from_struct(to_struct({"a": [443, 0.5, None, False]}))) == "{'a': [443, 0.5, None, False]}"
