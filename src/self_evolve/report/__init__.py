"""Where the agents' time went. `collect.py` makes one typed summary, and `page.py` shows it as HTML."""
