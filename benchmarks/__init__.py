"""Re-runnable measurements. `python -m benchmarks` times every feature."""
