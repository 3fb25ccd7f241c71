title: Test several models
author: The mlesim developers
copyright: "2027"
only_build_toc_files: false
exclude_patterns: [_ext]
execute:
  # book/_ext/mlesim_book.py runs the notebooks; a cache would go stale when parameters or data change.
  execute_notebooks: "off"
  stderr_output: remove
parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]
sphinx:
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    mlesim_assets: book/_ext
    mlesim_book: book/_ext
    mlesim_navigation: book/_ext
  config:
    autodoc_typehints: none
    autodoc_member_order: bysource
    copybutton_prompt_text: "$ "
    copybutton_selector: "div.highlight:not(.cell_output *) pre"
    default_role: code
    napoleon_use_ivar: true
    napoleon_attr_annotations: false
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    # Executed notebooks hold paths of the machine that built them.
    html_copy_source: false
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
      home_page_in_toc: true
      extra_footer: >-
        An independent replication of Westphal &amp; Brannath (2019).
        Text and results: CC BY 4.0. Code: MIT.
