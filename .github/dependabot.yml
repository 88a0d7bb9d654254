version: 2
updates:
  # Our own workflows, and those that `gantry init` writes, in one pull request.
  - package-ecosystem: github-actions
    directories: ["/", "/ci/github"]
    schedule:
      interval: monthly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ["*"]
