"""Code for single chapters. A module with a `main` stores its results in data/, and is listed in remake.py."""
