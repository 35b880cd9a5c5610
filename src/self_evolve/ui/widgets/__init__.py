"""The parts that the sections are made of."""
