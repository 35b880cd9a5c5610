"""An endpoint's context is found out beforehand, and a prompt that did not fit never passes as read."""

import json

import pytest

from self_evolve.errors import Problem
from self_evolve.hosts.models import open_model
from tests.support.local_servers import act_as_llama_cpp, act_as_ollama, completion, cut_silently
from tests.support.model_server import ModelServer, Raw


def prompt_of(characters):
    return ("Never deploy something untested. " * characters)[:characters]


def ask(model, characters):
    return model.complete(prompt_of(characters), tier="cheap", timeout=60)


def problem_from(model, characters):
    with pytest.raises(Problem) as raised:
        ask(model, characters)
    return raised.value


@pytest.mark.parametrize("spec", ["command:cat", "claude", "codex", "copilot", "opencode"])
def test_a_host_or_a_command_has_no_known_limit(spec):
    assert open_model(spec).prompt_room() is None


@pytest.mark.parametrize("act", [act_as_ollama, act_as_llama_cpp])
@pytest.mark.parametrize("name", ["#small", ""])
def test_a_prompt_of_the_rooms_size_fits(model_server, act, name):
    act(model_server, 8192)
    model = open_model(model_server.url + name)

    assert (model.prompt_room(), model_server.requests) == (16588, [])
    assert ask(model, 16588) == "Done."


@pytest.mark.parametrize(
    ("path", "fields", "room"),
    [
        ("/v1/models", {"max_model_len": 4096}, 8294),
        ("/v1/models", {"context_length": 8192, "top_provider": {"context_length": 4096}}, 8294),
        ("/v1/models", {"meta": {"n_ctx": 4096, "n_ctx_train": 8192}}, 8294),
        ("/api/v0/models", {"max_context_length": 131072, "loaded_context_length": 4096}, 8294),
        ("/v1/models", {"max_model_len": "many", "context_length": -1, "meta": []}, None),
    ],
)
def test_the_context_is_read_from_a_model_list_once(model_server, path, fields, room):
    asked = []
    listing = {"data": [{"id": "other", "max_model_len": 512}, {"id": "m", **fields}]}
    model_server.pages[path] = lambda _: asked.append(path) or listing
    model = open_model(f"{model_server.url}#m")

    assert (model.prompt_room(), ask(model, 100), model.prompt_room(), len(asked)) == (room, "Done.", room, 1)


@pytest.mark.parametrize(
    ("parameters", "chosen", "room"),
    [("", "", 8294), ("", ",context=8192", 16588), ("num_ctx    1024\nstop    x", ",context=8192", 2073)],
)
def test_an_ollama_that_shows_no_loaded_size_has_the_models_own_or_the_default(model_server, parameters, chosen, room):
    act_as_ollama(model_server, None, parameters=parameters)

    assert open_model(f"{model_server.url}#small{chosen}").prompt_room() == room


def test_the_person_can_set_the_context_and_it_is_kept_with_the_model(cli, model_server):
    spec = f"{model_server.url}/v1#acme/small:7b,context=2048"
    cli("model", spec)
    model = open_model(cli("status")["model"])

    assert (model.prompt_room(), ask(model, 100)) == (4147, "Done.")
    assert model_server.requests[0].body["model"] == "acme/small:7b"
    assert open_model(f"{model_server.url},context=2048").prompt_room() == 4147


@pytest.mark.parametrize("tokens", ["", "8k", "0", "-1", "2048#m"])
def test_a_context_that_is_no_size_is_refused(tokens):
    with pytest.raises(Problem, match="number of tokens"):
        open_model(f"http://localhost:8080,context={tokens}")


def test_asking_for_the_context_follows_no_redirect(model_server):
    with ModelServer() as elsewhere:
        act_as_llama_cpp(elsewhere, 2048)
        model_server.pages["/props"] = lambda _: Raw(307, headers={"Location": f"{elsewhere.url}/props"})

        assert open_model(f"{model_server.url}#m").prompt_room() is None


def test_no_choice_among_several_models_is_left_for_the_call_to_report(model_server):
    model_server.model_names = ["one", "two"]
    model = open_model(model_server.url)

    assert (model.prompt_room(), problem_from(model, 100).code) == (None, "MODEL_FAILED")


SERVERS = {
    "Ollama cuts to its context": lambda server: act_as_ollama(server, 4096),
    "Ollama cuts to half of it": lambda server: act_as_ollama(server, 4096, kept=2050),
    "llama.cpp refuses": lambda server: act_as_llama_cpp(server, 4096),
    "Ollama behind a proxy": lambda server: cut_silently(server, 4096),
    "a cut to no usual size": lambda server: cut_silently(server, 4096, kept=1500),
}


@pytest.mark.parametrize("name", SERVERS)
def test_a_prompt_that_did_not_fit_is_a_problem_and_the_room_shrinks(model_server, name):
    SERVERS[name](model_server)
    model = open_model(f"{model_server.url}#small")
    before = model.prompt_room() or 20_000

    problem = problem_from(model, 20_000)

    assert (problem.code, len(model_server.requests)) == ("PROMPT_TOO_LONG", 1)
    assert "20,000 characters" in problem.message
    assert "OLLAMA_CONTEXT_LENGTH" in problem.suggestion
    assert model.prompt_room() < before
    assert ask(model, model.prompt_room()) == "Done."


def test_a_prompt_that_cannot_fit_is_not_sent(model_server):
    act_as_ollama(model_server, 4096)

    assert problem_from(open_model(f"{model_server.url}#small"), 100_000).code == "PROMPT_TOO_LONG"
    assert model_server.requests == []


@pytest.mark.parametrize(
    ("status", "error", "room"),
    [
        (400, {"message": "This model's maximum context length is 2048 tokens. However, you requested more."}, 4147),
        (400, {"message": "Shorten it.", "code": "context_length_exceeded"}, 10_000),
        (400, "The number of tokens to keep from the initial prompt is greater than the context length.", 10_000),
        (413, "", 10_000),
    ],
)
def test_a_refusal_is_known_in_each_servers_words(model_server, status, error, room):
    model_server.reply_with(Raw(status, json.dumps({"error": error})))
    model = open_model(f"{model_server.url}#m")

    assert (problem_from(model, 20_000).code, model.prompt_room()) == ("PROMPT_TOO_LONG", room)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (completion(read=3000, written=1096, finish="length"), "PROMPT_TOO_LONG"),
        (completion(read=3000, written=1500), "PROMPT_TOO_LONG"),
        (completion(read=3000, written=20, finish="length"), "MODEL_FAILED"),
        (completion(read=3000, finish="model_length"), "MODEL_FAILED"),
        (completion(read=3000, finish="content_filter"), "MODEL_FAILED"),
    ],
)
def test_an_answer_that_ran_out_of_space_is_never_complete(model_server, reply, code):
    act_as_ollama(model_server, 4096)
    model_server.reply_with(reply)

    assert problem_from(open_model(f"{model_server.url}#small"), 9000).code == code


@pytest.mark.parametrize(
    "usage",
    [None, "none", {"prompt_tokens": 10}, {"prompt_tokens": 300, "prompt_tokens_details": {"cached_tokens": 5000}}],
)
def test_missing_or_partial_counts_are_no_sign_of_a_cut(model_server, usage):
    model_server.reply_with(Raw(200, json.dumps({"choices": [{"message": {"content": "Done."}}], "usage": usage})))

    assert ask(open_model(f"{model_server.url}#m"), 20_000) == "Done."


def test_the_room_follows_text_that_takes_more_tokens(model_server):
    act_as_ollama(model_server, 4096)
    model_server.reply_with(completion(read=1500))
    model = open_model(f"{model_server.url}#small")

    model.complete("请记住" * 500, tier="cheap", timeout=60)

    assert model.prompt_room() == 3072


def test_a_prompt_that_is_too_long_never_opens_the_breaker(cli, history, model_server):
    cli("model", f"{model_server.url}#m")
    cli("work")
    history.say_now()
    model_server.reply_with(Raw(413))

    for _ in range(4):
        cli("work")

    assert model_server.requests
    assert cli("status")["blockers"] == []
