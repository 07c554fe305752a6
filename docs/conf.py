"""Sphinx's settings. `./dev docs` builds the manual from the Markdown pages here and from the docstrings."""

import re
from pathlib import Path

import gabil

DOCS = Path(__file__).parent

project = "gabil"
release = gabil.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
highlight_language = "none"
# In a docstring, `name` is a link if the reference has that name.
default_role = "py:obj"

myst_heading_anchors = 4
# The reference has a page for each name in a module's __all__.
autosummary_ignore_module_all = False
autodoc_typehints = "none"
numpydoc_show_class_members = False
python_maximum_signature_line_length = 100

html_show_copyright = False
html_theme_options = {"page_width": "1200px", "sidebar_width": "260px"}


def mend_links_out_of_docs(app, page, source):
    """The site offers a linked source file for download. It has no folders, and its first page is the README."""

    def mend(link):
        text, path, anchor = link.groups("")
        if path == "../README.md":
            return f"[{text}](index.md{anchor})"
        return text if (DOCS / path).is_dir() else link[0]

    source[0] = re.sub(r"\[([^\]]*)\]\((\.\./[^)#]*)(#[^)]*)?\)", mend, source[0])


def skip_inherited_from_outside(app, what, name, member, skip, options):
    """What a class inherits from scikit-learn, river or a built-in type is documented there."""
    function = getattr(member, "fget", member)
    owner = getattr(function, "__objclass__", function)
    is_foreign = (getattr(owner, "__module__", None) or "").startswith(("sklearn", "river", "builtins"))
    # None leaves the choice to Sphinx and numpydoc.
    return True if is_foreign else None


def setup(app):
    app.connect("source-read", mend_links_out_of_docs)
    app.connect("autodoc-skip-member", skip_inherited_from_outside)
