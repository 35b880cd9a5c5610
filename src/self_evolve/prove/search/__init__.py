"""The search for a better version of a skill."""
