"""Links each glossary term at its first use on a page and each chapter to its notebook, and tunes the search."""

import re
import shutil
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

_GLOSSARY = "manual/glossary"
_RERUN_NOTE = """\
<aside class="mlesim-rerun"><p><b>Rerun this chapter.</b> Get <a href="{name}.ipynb" download>its notebook</a> and
<a href="../results.zip" download>its results</a>, or <a href="../manual/rerunning.html">set up</a> and run:</p>
<div class="highlight"><pre>papermill notebooks/{name}.ipynb out.ipynb</pre></div></aside>"""


def link_terms(app: Sphinx, doctree: nodes.document) -> None:
    if app.env.docname in (_GLOSSARY, "manual/api", "manual/references"):
        return
    source = Path(app.srcdir, f"{_GLOSSARY}.md").read_text(encoding="utf-8")
    # Longer terms first, so that "type 1 error rate" is linked whole.
    for term in sorted(re.findall(r"^(\S.*)\n  ", source, re.MULTILINE), key=len, reverse=True):
        pattern = re.compile(rf"(?<![\w-]){re.escape(term)}s?(?![\w+-])", re.IGNORECASE)
        for text in doctree.findall(nodes.Text):
            if _is_prose(text) and (match := pattern.search(text)):
                link = addnodes.pending_xref(refdomain="std", reftype="term", reftarget=term, refdoc=app.env.docname)
                link += nodes.inline(text=match[0], classes=["mlesim-term"])
                text.parent.replace(text, [nodes.Text(text[: match.start()]), link, nodes.Text(text[match.end() :])])
                break


def _is_prose(text: nodes.Text) -> bool:
    parent = text.parent.parent if isinstance(text.parent, nodes.strong | nodes.emphasis) else text.parent
    return isinstance(parent, nodes.paragraph)


def exclude_hidden_code(app: Sphinx) -> None:
    """Sphinx 7 has no way to mark a node as unsearchable, so the index gets a copy of each page without folded code."""
    index_page = app.builder.index_page

    def index_visible_text(name: str, doctree: nodes.document, title: str) -> None:
        visible = doctree.deepcopy()
        for cell in list(visible.findall(nodes.container)):
            for block in list(cell.findall(nodes.literal_block)) if "tag_hide-input" in cell["classes"] else ():
                block.parent.remove(block)
        index_page(name, visible, title)

    app.builder.index_page = index_visible_text


def link_notebook(app: Sphinx, doctree: nodes.document) -> None:
    """The source notebook is offered, because the executed one holds paths of the machine that built it."""
    if (name := app.env.docname).startswith("notebooks/"):
        target = Path(app.outdir, f"{name}.ipynb")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(app.srcdir).parent / f"{name}.ipynb", target)
        doctree += nodes.raw("", _RERUN_NOTE.format(name=target.stem), format="html")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", exclude_hidden_code)
    app.connect("doctree-read", link_terms)
    app.connect("doctree-read", link_notebook)
    return {"parallel_read_safe": True}
