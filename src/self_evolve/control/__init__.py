"""Settings, permissions and limits."""
