"""Other people's text: scrubbing, comparing and showing it."""
