"""What the hosts' hooks run. A host waits for it, so it imports nothing slow."""
