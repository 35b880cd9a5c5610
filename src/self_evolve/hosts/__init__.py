"""The only code that knows one coding agent from another."""
