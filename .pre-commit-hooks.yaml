- id: gantry-pre-push
  name: gantry (push)
  description: Verify the commits that are being pushed
  entry: gantry hook pre-push
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
- id: gantry-pre-merge
  name: gantry (merge)
  description: Verify a merge into a trusted branch, also one that `git commit` finishes
  entry: gantry hook pre-merge
  language: system
  stages: [pre-merge-commit, pre-commit]
  pass_filenames: false
  always_run: true
