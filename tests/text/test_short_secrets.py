"""A short value after a provider's prefix, and a value of digits alone, are secrets too."""

import pytest

from self_evolve.text.scrub import scrub


@pytest.mark.parametrize("prefix", ["sb_secret_", "sk_live_", "ghp_", "glpat-", "sk-ant-api03-", "whsec_"])
@pytest.mark.parametrize("value", ["hunter2", "48213377"])
def test_a_known_prefix_with_a_short_value(prefix, value):
    assert scrub(f"Use `{prefix}{value}` instead.") == "Use `[secret]` instead."


@pytest.mark.parametrize(
    "place",
    [
        "setx API_KEY §",
        "ENV TOKEN §",
        "name: API_TOKEN\nvalue: §",
        "ADMIN_TOKEN=§",
        "export MAPS_KEY=§",
        "api_key: §",
        '{"client_secret": "§"}',
        "deploy --token §",
    ],
)
def test_digits_in_the_place_of_a_token(place):
    assert scrub(f"Use `{place}` instead.".replace("§", "48213377")) == f"Use `{place}` instead.".replace(
        "§", "[secret]"
    )


@pytest.mark.parametrize(
    "text",
    [
        "MAX_TOKEN=1048576",
        "ENV TOKEN 4096",
        "start_token = 128257",
        "it failed at token 12345678",
        "RANDOM_SEED=20240131",
        "keys start with sb_secret_ or sk-ant-api03-...",
        "sb_secret_xxxxxx",
        "sk_test_helpers and task_test_case12",
    ],
)
def test_amounts_and_names_stay(text):
    assert scrub(text) == text
