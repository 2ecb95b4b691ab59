"""The parts of `verify`, which marks a hand calculation."""
