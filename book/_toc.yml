# jupyter-book looks for this file. The real table of contents is ../_toc.yml; _ext/mlesim_book.py switches to it.
format: jb-book
root: index
