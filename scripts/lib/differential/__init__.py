"""The parts of scripts/differential: making cases, running them and shrinking disagreements."""
