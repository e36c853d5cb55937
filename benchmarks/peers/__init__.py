"""Programs that run in environments of their own, made by `benchmarks.environments`."""
