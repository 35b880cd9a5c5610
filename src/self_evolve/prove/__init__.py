"""From a skill and its cases to a better version, and a verdict on it."""
