- id: gantry-pre-push
  name: gantry (push)
  description: Verify the commits that are being pushed
  entry: /bin/sh -c 'gantry() ( is_ours() { [ -x "$1" ] && "$1" hook --help </dev/null 2>&1 | grep -q pre-merge-commit; }; for place in --show-toplevel --git-common-dir; do tree=$PWD; [ -d .git ] || tree=$(git rev-parse --path-format=absolute "$place" 2>/dev/null) || continue; tree=${tree%/.git}; for file in "$tree"/node_modules/gantry-cli/../gantry-cli-*/bin/gantry "$tree"/node_modules/.bin/gantry "$tree"/.venv/bin/gantry; do [ -x "$file" ] || continue; tracked=$(unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; git -C "$tree" --no-literal-pathspecs --icase-pathspecs ls-files node_modules .venv) || continue; if [ -z "$tracked" ] && is_ours "$file"; then [ "$place" = --git-common-dir ] || PATH=$tree/.venv/bin:$tree/node_modules/.bin:${PATH-}; exec "$file" "$@"; fi; done; done; IFS=:; for folder in ${PATH-}; do is_ours "$folder/gantry" && exec "$folder/gantry" "$@"; done; exit 127; ); { gantry hook pre-push || { [ $? != 127 ] || echo "gantry is not on PATH, in node_modules or in .venv, so nothing can be verified. Install it." >&2; false; }; }'
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
- id: gantry-pre-merge
  name: gantry (merge)
  description: Verify a merge into a trusted branch, also one that `git commit` finishes
  entry: /bin/sh -c 'gantry() ( is_ours() { [ -x "$1" ] && "$1" hook --help </dev/null 2>&1 | grep -q pre-merge-commit; }; for place in --show-toplevel --git-common-dir; do tree=$PWD; [ -d .git ] || tree=$(git rev-parse --path-format=absolute "$place" 2>/dev/null) || continue; tree=${tree%/.git}; for file in "$tree"/node_modules/gantry-cli/../gantry-cli-*/bin/gantry "$tree"/node_modules/.bin/gantry "$tree"/.venv/bin/gantry; do [ -x "$file" ] || continue; tracked=$(unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; git -C "$tree" --no-literal-pathspecs --icase-pathspecs ls-files node_modules .venv) || continue; if [ -z "$tracked" ] && is_ours "$file"; then [ "$place" = --git-common-dir ] || PATH=$tree/.venv/bin:$tree/node_modules/.bin:${PATH-}; exec "$file" "$@"; fi; done; done; IFS=:; for folder in ${PATH-}; do is_ours "$folder/gantry" && exec "$folder/gantry" "$@"; done; exit 127; ); gantry hook pre-merge || [ $? = 127 ]'
  language: system
  stages: [pre-merge-commit, pre-commit]
  pass_filenames: false
  always_run: true
