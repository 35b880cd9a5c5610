"""The one entry for every hook. A host waits for it, so all that it loads uses only the standard library."""

EVENTS = {"session-start": "session_start", "before-tool": "before_tool", "after-tool": "after_tool"}
"""Each event's module in this package. Its `answer(host)` returns what the hook prints."""


def main(host: str, event: str) -> None:
    try:  # Neither `suppress` nor `import_module`, whose modules are slow to load.
        print(__import__(f"self_evolve.hook.{EVENTS[event]}", fromlist=["answer"]).answer(host), end="")
    except (OSError, RuntimeError):  # With no working directory or no home folder, there is nothing to say.
        return
    except Exception:  # A guard fails open, whatever is broken.
        if event == "session-start":
            raise
