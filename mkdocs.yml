# The manual as a site: `mkdocs serve`, or `mkdocs build`. Both need the extra [docs].
site_name: object_detection
site_dir: build/site
use_directory_urls: false  # So that the built site also opens from a disk.
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from elsewhere.
  navigation_depth: 2
extra_css: [site.css]
hooks: [docs/tools/hooks.py]
watch: [CONTRIBUTING.md, protos]
exclude_docs: /tools/
not_in_nav: /source/

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: README.md
  - Getting started:
      - installing.md
      - tutorial.md
      - Migrating: migrating.md
  - Guides:
      - pretrained.md
      - datasets.md
      - training.md
      - checkpoints.md
      - devices.md
      - evaluation.md
      - inference.md
      - improving.md
      - export.md
      - saved_model.md
      - tflite.md
      - browser.md
      - serving.md
      - python.md
      - extending.md
  - Reference:
      - commands.md
      - files.md
      - models.md
      - configs.md
      - fields.md
      - inputs.md
      - checks.md
      - limits.md
      - performance.md
      - api.md
  - The code:
      - contributing.md
      - architecture.md
      - adding.md
