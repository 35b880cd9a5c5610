from self_evolve.hosts.common.history.sample import write_lines


def write(home, conversation):
    return write_lines(home / ".fifth" / f"{conversation.session}.json", [conversation])
