"""Notebook parameters, figures, tables and text for the book."""
