"""Settings of the site: ``sphinx-build -W --keep-going docs build/site``."""

import sys
from pathlib import Path

import metricore

sys.path.insert(0, str(Path(__file__).parent))

project = "metricore"
release = metricore.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_copybutton",
    "site_pages",
]
myst_heading_anchors = 4
smartquotes = False  # They would turn --by into a dash.

default_role = "py:obj"
autodoc_mock_imports = ["pyspark", "torch", "torchmetrics"]
autodoc_typehints = "none"  # The docstrings give the types, in words.
autosummary_generate = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

copybutton_prompt_text = r">>> |\.\.\.(?: |$)|\$ "
copybutton_prompt_is_regexp = True
copybutton_line_continuation_character = "\\"

html_theme = "furo"
html_title = f"metricore {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]
