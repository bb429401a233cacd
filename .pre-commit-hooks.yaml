# Both look at whole folders, since wiring spans files.
- id: render-check
  name: render check
  description: Report broken wiring. Name the folders of manifests in `args`.
  entry: render check
  args: [.]
  language: python
  files: \.(ya?ml|json)$
  pass_filenames: false
- id: render-test
  name: render test
  description: Compare the project's targets with their golden files.
  entry: render test
  language: python
  files: .  # A chart or a template may read a file of any name.
  pass_filenames: false
