"""What text costs a model."""

from self_evolve.text.sentences import counted


def tokens(size: int) -> int:
    """Estimates the tokens in so many characters or bytes, at four each, rounded up."""
    return -(-size // 4)


def token_cost_in_words(every_session: int, when_loaded: int) -> str:
    if not every_session:
        only_then = f"It adds about {counted(when_loaded, 'token')}, only when the skill loads."
        return only_then if when_loaded else "It costs no more tokens."
    amount = f"about {counted(abs(every_session), 'token')}"
    always = f"It adds {amount} to every session" if every_session > 0 else f"It saves {amount} in every session"
    return always + (f", and {when_loaded:,} when the skill loads." if when_loaded else ".")
