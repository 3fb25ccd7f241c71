"""Tasks, instances, studies, the runner and the store."""
