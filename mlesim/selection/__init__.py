"""Selection rules: which candidates are tested, and which tested model is final."""
