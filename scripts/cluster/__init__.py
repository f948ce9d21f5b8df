"""The parts of scripts/check-cluster."""
