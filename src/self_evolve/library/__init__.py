"""The instruction files that the hosts load, and where a new rule goes in them."""
