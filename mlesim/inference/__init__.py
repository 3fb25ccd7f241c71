"""From correct-or-wrong matrices to shortlists, bounds and decisions."""
