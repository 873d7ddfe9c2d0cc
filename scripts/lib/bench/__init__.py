"""The parts of scripts/bench: measuring a run, the floor, and synthetic suites."""
