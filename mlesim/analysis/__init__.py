"""Tidy rows in, tidy summaries with Monte Carlo errors out."""
