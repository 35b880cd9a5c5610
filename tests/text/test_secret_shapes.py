"""The scrubber on many places and values, and on the harmless text that resembles them."""

import pytest

from self_evolve.text.excerpts import cleaned_part
from self_evolve.text.scrub import has_secret, scrub
from tests.text.secret_shapes import HARMLESS, KEYS, WORD, cases


@pytest.mark.parametrize("sentence", ["{}", "No, don't use the wizard. Always use `{}` instead."])
def test_each_secret_is_replaced_and_the_rest_is_kept(sentence):
    texts = {
        sentence.format(place.replace("§", value)): sentence.format(place.replace("§", "[secret]"))
        for place, value in cases()
    }
    assert {text: scrub(text) for text, expected in texts.items() if scrub(text) != expected} == {}
    assert [text for text in set(texts.values()) if has_secret(text) or scrub(text) != text] == []


def test_harmless_text_stays_as_typed():
    assert {text: scrub(text) for text in HARMLESS if scrub(text) != text} == {}


def test_an_address_before_a_colon_is_still_an_address():
    assert scrub("ana@example.org: please look") == "[email]: please look"
    assert scrub(f"try ana@example.org:{KEYS[0]}") == "try [email]:[secret]"


def test_a_piece_of_a_text_loses_the_secret_that_only_the_whole_marks():
    assert cleaned_part(f"echo {KEYS[1]}", f"echo {KEYS[1]} | docker login --password-stdin") == "echo [secret]"
    assert cleaned_part(f"no user {WORD}", f"PGPASSWORD={WORD} psql -U {WORD}") == f"no user {WORD}"
