"""The code that the hosts' hooks run. A host waits for it, so it loads only the standard library."""
