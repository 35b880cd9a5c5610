"""Installing a plugin in a host's settings."""
