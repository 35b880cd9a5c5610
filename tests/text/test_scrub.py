"""Planted secrets are joined at run time, so that no scanner takes this file for a leak."""

import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from self_evolve.text.scrub import has_secret, scrub

RANDOM = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hs3Jd5Fg0PyA" * 4
HEX = "9f3c1a7e5b2d8046" * 4
PASSWORD = "hunter" + "2!x"
KEY_LABEL = "PRIVATE " + "KEY-----"

PROVIDER_KEYS = [
    "AK" + "IA" + RANDOM[:16].upper(),
    "gh" + "p_" + RANDOM[:36],
    "github" + "_pat_" + RANDOM[:22] + "_" + RANDOM[:59],
    "gl" + "pat-" + RANDOM[:20],
    "sk-" + "ant-api03-" + RANDOM[:90],
    "sk-" + "proj-" + RANDOM[:20] + "_" + RANDOM[:40],
    "sk-" + RANDOM[:48],
    "sk_" + "live_" + RANDOM[:99],
    "xo" + "xb-1234567890-1234567890-" + RANDOM[:24],
    "https://hooks." + "slack.com/services/T0123/B0123/" + RANDOM[:24],
    "AI" + "za" + RANDOM[:35],
    "hf" + "_" + RANDOM[:34],
    "npm" + "_" + RANDOM[:36],
    "SG" + "." + RANDOM[:22] + "." + RANDOM[:43],
    "123456789" + ":AA" + RANDOM[:33],
    "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0." + RANDOM[:43],
]


@pytest.mark.parametrize("key", PROVIDER_KEYS, ids=lambda key: key[:6])
@pytest.mark.parametrize("sentence", ["use {} for now", '"line\\n{}"', "({}).", "键是{}。"])
def test_a_providers_key_is_replaced_whole(key, sentence):
    assert scrub(sentence.format(key)) == sentence.format("[secret]")
    assert has_secret(sentence.format(key))


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("postgres://app:{}@db.internal:5432/shop", PASSWORD),
        ("postgres://app:{}@db.internal/shop", "p@ss" + "w0rd"),
        ("redis://:{}@localhost", "sword" + "fish"),
        ("https://{}@example.org/repo.git", HEX[:40]),
        ("export DB_PASSWORD={} && make", "sword" + "fish"),
        ("password={}", "super" + "secret"),
        ("JWT_SECRET={}", "my_super_" + "secret"),
        ("DB_PASS={}", "sword" + "fish"),
        ("AWS_SECRET_ACCESS_KEY={}", RANDOM[:20] + "/" + RANDOM[:19]),
        ("SECRET_KEY_BASE={}", HEX),
        ("MAPS_KEY={}", RANDOM[:24]),
        ("password: {}\nuser: app", "sword" + "fish"),
        ('{{"password": "{}", "user": "app"}}', "correct horse " + "battery"),
        ('{{\\"api_key\\": \\"{}\\"}}', RANDOM[:20]),
        ("client = Client(apiKey='{}')", RANDOM[:20]),
        ("connect(password={})", PASSWORD),
        ("Server=db;Password={};Database=shop", PASSWORD),
        ("https://example.org/feed?token={}&page=2", HEX[:32]),
        ("my password is {}, use that", PASSWORD),
        ("the api key is {}.", RANDOM[:20]),
        ("curl -H 'Authorization: Bearer {}' localhost", RANDOM[:30]),
        ("Authorization: Basic {}", "dXNlcjpw" + "YXNz"),
        ("X-Api-Key: {}", HEX[:32]),
        ("Cookie: {}", "session=" + HEX[:20] + "; theme=dark"),
        ("deploy --token {} --prod", RANDOM[:20]),
        ("login --password={} now", "sword" + "fish"),
        ("login --password {} now", "sword" + "fish"),
        ("curl -s -u admin:{} localhost", PASSWORD),
        ("mysql -u root -p{} shop", PASSWORD),
        ("sshpass -p {} ssh -p 22 box", PASSWORD),
        ('password="{}"', RANDOM * 10),
        ("before\n{}\nafter", f"-----BEGIN RSA {KEY_LABEL}\n{RANDOM[:64]}\nAb==\n-----END RSA {KEY_LABEL}"),
        ("{}\nand it was cut there", f"-----BEGIN OPENSSH {KEY_LABEL}\n{RANDOM[:64]}\n{RANDOM[:40]}"),
    ],
    ids=lambda value: value[:12],
)
def test_a_secret_is_known_by_its_place_and_the_rest_is_kept(place, secret):
    assert scrub(place.format(secret)) == place.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "Use pnpm, not npm. Never commit .env files or print the password.",
        "The token is expired and the password is wrong.",
        "Reset the password: open the settings page first.",
        "Unexpected token: identifier",
        f"git revert {HEX[:40]} && docker pull app@sha256:{HEX}",
        "session 3969d716-1b31-494f-b9d6-7be5df0f460d",
        "src/components/task-runner-configuration-panel/sk-learn-pipeline-helpers.tsx",
        "git clone git@example.org:shop/api.git && ssh deploy@prod.example.org",
        "npm i react@18.2.0 @types/node@20.x && cp logo@2x.png public/",
        "http://localhost:3000/users/@me and http://localhost:5173/@vite/client",
        "max_tokens=4096 token_count=17 PWD=/srv/shop TOKEN_FILE=token2024.json",
        "token = get_token(user); password = settings.password; api_key=api_key",
        "password: string",
        'API_KEY=$API_KEY TOKEN="${GITHUB_TOKEN}" password=<your password> secret: ${{ secrets.X }}',
        "postgres://app:${DB_PASSWORD}@db/shop",
        "Send Authorization: Bearer $TOKEN, since Bearer authentication is required.",
        "Pass it with the --password option, or docker login --password-stdin",
        "mkdir -p build && mysql -u root -p shop && docker run -u 1000:1000 -p 80:80 app",
        "--- PASS: TestLogin2 (0.01s)",
        "tests/test_auth.py::test_token::case1 failed",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert scrub(text) == text
    assert not has_secret(text)


def test_an_address_is_scrubbed_but_is_no_secret():
    text = "Ask Ana <ana.lee+ci@mail.example.org>, or ops@163.com."
    assert scrub(text) == "Ask Ana <[email]>, or [email]."
    assert not has_secret(text)


def test_a_key_is_never_sent_to_its_provider(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("scrub opened a connection"))
    assert scrub(" ".join(PROVIDER_KEYS)).split() == ["[secret]"] * len(PROVIDER_KEYS)


@pytest.mark.parametrize("unit", ["a", "sk-", "eyJ", "a.", "://a:", "token:$", "-----BEGIN " + KEY_LABEL])
def test_long_repetitive_text_is_read_to_its_end(unit):
    assert scrub(unit * 20_000 + "\nmail ana@example.org").endswith("\nmail [email]")


PIECES = [
    "password",
    "token",
    "=",
    ": ",
    '"',
    "'",
    " ",
    "\n",
    "@",
    "://",
    "a.io",
    "--",
    "[secret]",
    "x1y2z3",
    "\\",
    ")",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES + PROVIDER_KEYS[:2])).map("".join))
def test_scrubbed_text_has_nothing_left_to_scrub(text):
    assert scrub(scrub(text)) == scrub(text)
    assert not has_secret(scrub(text))
