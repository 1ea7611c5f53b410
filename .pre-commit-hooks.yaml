- id: tfp-cas-lint
  name: tfp-cas lint
  description: Check a Problem package or a Campaign folder. Name the folder in `args`.
  entry: tfp-cas lint
  args: [.]
  language: python
  pass_filenames: false
  # A commit that only deletes files can break a package too.
  always_run: true
