"""What each host's `hook` part provides: a tool call as its hooks are told of it, and the answer that stops one."""
