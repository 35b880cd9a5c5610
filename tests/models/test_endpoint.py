import json
import socket
import time
from email.utils import formatdate

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.models import open_model
from tests.support.local_servers import completion
from tests.support.model_server import DRIP, HANG, ModelServer, Raw
from tests.support.wire_formats import ToolCall

PROMPT = "The person typed: never deploy on a Friday, 请记住."
CUT_OFF = json.dumps({"choices": [{"message": {"content": '{"lessons": ['}, "finish_reason": "length"}]})


def ask(spec, timeout=60):
    return open_model(spec).complete(PROMPT, tier="cheap", timeout=timeout)


def problem_from(spec, **options):
    with pytest.raises(Problem) as raised:
        ask(spec, **options)
    return raised.value


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_named_model_gets_the_prompt_and_no_tools(model_server, path):
    assert ask(f"{model_server.url}{path}#acme/small:7b") == "Done."

    [request] = model_server.requests
    assert request.body == {"model": "acme/small:7b", "messages": [{"role": "user", "content": PROMPT}]}


def test_a_query_in_the_url_is_kept(model_server):
    ask(f"{model_server.url}/v1?api-version=2#m")
    assert model_server.requests[0].path == "/v1/chat/completions?api-version=2"


@pytest.mark.parametrize(("key", "sent"), [("ours\n", "Bearer ours"), ("", None)])
def test_what_is_meant_for_openai_never_goes_to_another_provider(model_server, monkeypatch, key, sent):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: for-openai\nX-Gateway: for-openai")
    monkeypatch.setenv("SELF_EVOLVE_API_KEY", key)

    ask(f"{model_server.url}#m")

    assert model_server.requests[0].headers.get("authorization") == sent
    assert "for-openai" not in str(model_server.requests)


def test_a_malformed_key_is_refused_before_anything_is_sent(model_server, monkeypatch):
    monkeypatch.setenv("SELF_EVOLVE_API_KEY", "“pasted”")

    assert problem_from(f"{model_server.url}#m").code == "MODEL_AUTH"
    assert model_server.requests == []


@pytest.mark.parametrize(("listed", "used"), [(["only"], "only"), ([], "default")])
def test_a_bare_url_uses_the_servers_only_model(model_server, listed, used):
    model_server.model_names = listed

    assert ask(model_server.url) == "Done."
    assert model_server.requests[0].body["model"] == used


def test_a_bare_url_never_guesses_among_several_models(model_server):
    model_server.model_names = ["costly", "embedder"]

    problem = problem_from(model_server.url)

    assert "costly, embedder" in problem.message
    assert f"{model_server.url}/v1#MODEL" in problem.suggestion
    assert model_server.requests == []


@pytest.mark.parametrize(
    ("reply", "code", "retryable", "cause"),
    [
        (Raw(401), "MODEL_AUTH", False, "login or key"),
        (Raw(429, headers={}), "MODEL_RATE_LIMIT", True, "rate limit"),
        (Raw(404), "MODEL_FAILED", False, "HTTP 404 (scripted failure)"),
        (Raw(500, "out of memory", "text/plain"), "MODEL_FAILED", True, "HTTP 500 (out of memory)"),
        (Raw(400, '{"error": "no such model"}'), "MODEL_FAILED", False, "HTTP 400 (no such model)"),
        pytest.param(Raw(200, "x" * 17 * 2**20), "MODEL_FAILED", True, "more than 16 MB", id="too large"),
        (Raw(200, "<html>Sign in</html>", "text/html"), "MODEL_FAILED", True, "not a chat completion"),
        (Raw(200, '{"choices": []}'), "MODEL_FAILED", True, "not a chat completion"),
        (Raw(200, CUT_OFF), "MODEL_FAILED", False, "cut off"),
        (" ", "MODEL_FAILED", True, "empty"),
        (ToolCall("search", {}), "MODEL_FAILED", True, "tool"),
    ],
)
def test_a_failure_is_named_and_never_retried_unseen(model_server, reply, code, retryable, cause):
    model_server.reply_with(reply)

    problem = problem_from(f"{model_server.url}#m")

    assert (problem.code, problem.retryable, len(model_server.requests)) == (code, retryable, 1)
    assert cause in problem.message


@pytest.mark.parametrize("reply", [HANG, DRIP], ids=["silent", "trickling"])
def test_a_server_that_never_finishes_meets_the_deadline(model_server, reply):
    model_server.reply_with(reply)
    assert problem_from(f"{model_server.url}#m", timeout=1).code == "MODEL_TIMEOUT"


def test_a_server_that_is_down_is_reported():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        problem = problem_from(f"http://127.0.0.1:{unused.getsockname()[1]}#m")

    assert problem.code == "MODEL_FAILED"
    assert "the connection failed" in problem.message


def test_an_error_quotes_neither_the_prompt_nor_the_key(model_server, monkeypatch):
    monkeypatch.setenv("SELF_EVOLVE_API_KEY", "plainwords")
    model_server.reply_with(Raw(400, json.dumps({"error": {"message": f"Bad input: {PROMPT}\nfrom plainwords"}})))

    assert problem_from(f"{model_server.url}#m").message.endswith("it answered HTTP 400 (from [secret]).")


def test_neither_a_redirect_nor_a_proxy_takes_a_local_prompt_elsewhere(model_server, monkeypatch):
    with ModelServer() as elsewhere:
        monkeypatch.setenv("HTTP_PROXY", elsewhere.url)
        model_server.reply_with(Raw(307, headers={"Location": f"{elsewhere.url}/v1/chat/completions"}))

        assert "HTTP 307" in problem_from(f"{model_server.url}#m").message
        assert elsewhere.requests == []


def test_a_call_can_name_a_model_and_an_effort_for_itself_alone(model_server):
    model = open_model(f"{model_server.url}#usual")
    model.complete(PROMPT, tier="cheap", timeout=60, model="big", effort="max")
    model.complete(PROMPT, tier="cheap", timeout=60)

    named, plain = (request.body for request in model_server.requests)
    assert (named["model"], named["reasoning_effort"]) == ("big", "high")
    assert (plain["model"], "reasoning_effort" in plain) == ("usual", False)


def test_content_in_parts_is_joined_without_the_reasoning(model_server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [thinking, {"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "Do"}, "n", {"text": "e."}]
    model_server.reply_with(completion(parts), completion([thinking]))

    assert ask(f"{model_server.url}#m") == "Done."
    assert "empty" in problem_from(f"{model_server.url}#m").message


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_a_busy_server_is_asked_again_at_the_time_that_it_names(model_server, status, as_date):
    times = []

    def answer(_request):
        times.append(time.monotonic())
        wait = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return Raw(status, headers={"Retry-After": wait}) if len(times) == 1 else "Done."

    model_server.script = answer

    assert ask(f"{model_server.url}#m") == "Done."
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("wait", "requests", "said"), [("7200", 1, "120 minutes"), ("soon", 1, "rate limit"), ("0", 4, "rate limit")]
)
def test_waiting_ends_at_the_deadline_or_after_three_retries(model_server, wait, requests, said):
    model_server.reply_with(Raw(429, headers={"Retry-After": wait}))

    problem = problem_from(f"{model_server.url}#m")

    assert (problem.code, len(model_server.requests)) == ("MODEL_RATE_LIMIT", requests)
    assert said in problem.message
