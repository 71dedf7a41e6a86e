"""Reruns the paper's evaluation, and measures infuse beside its peers."""
