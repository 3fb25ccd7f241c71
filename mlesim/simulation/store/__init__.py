"""A results directory: a manifest, a subdirectory of shards for each study, and optionally the instances."""
