"""Speed, memory and accuracy, compared with baselines. Run `python -m benchmarks --help`."""
