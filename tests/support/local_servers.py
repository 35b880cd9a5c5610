"""Scripts a `ModelServer` to treat its context as Ollama 0.24.0 and llama.cpp b9222 were seen to."""

import json

from tests.support.model_server import Raw


def tokens_in(prompt):
    return int(len(prompt) / 3.5)


def completion(content="Done.", read=0, written=6, finish="stop"):
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return Raw(
        200, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish}], "usage": usage})
    )


def cut_silently(server, context, kept=None):
    """Answers as if nothing had happened, having read `kept` tokens of a prompt that exceeds the context."""

    def answer(request):
        tokens = tokens_in(request.prompt)
        return completion(read=tokens if tokens <= context else kept or context)

    server.script = answer


def act_as_ollama(server, context, kept=None, parameters=""):
    """The model is `small`. It shows its context only once it is loaded."""
    running = []

    def load(body):
        assert body.keys() == {"model"}
        running[:] = [{"name": "small:latest", "model": "small:latest", "context_length": context}]
        return {"model": body["model"], "response": "", "done": True, "done_reason": "load"}

    trained = {"general.architecture": "llama", "llama.context_length": 131072}
    server.model_names = ["small:latest"]
    server.pages |= {
        "/api/ps": lambda _: {"models": running},
        "/api/show": lambda _: {"parameters": parameters, "model_info": trained},
        "/api/generate": load,
    }
    cut_silently(server, context, kept)


def act_as_llama_cpp(server, context):
    def answer(request):
        if (tokens := tokens_in(request.prompt)) < context:
            return completion(read=tokens)
        message = f"request ({tokens} tokens) exceeds the available context size ({context} tokens), try increasing it"
        error = {"code": 400, "message": message, "type": "exceed_context_size_error", "n_ctx": context}
        return Raw(400, json.dumps({"error": error}))

    server.pages["/props"] = lambda _: {"default_generation_settings": {"n_ctx": context}, "total_slots": 4}
    server.script = answer
