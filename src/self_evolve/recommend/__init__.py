"""From a ready lesson to exact bytes for exact paths."""
