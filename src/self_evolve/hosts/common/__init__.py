"""Each part of a host: its protocol, and the code that hosts share for it."""
