"""The three steps on your own models: `shortlist`, `plan` and `evaluate`."""
