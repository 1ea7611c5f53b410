# Comments on each pull request with what it would publish, and on merge publishes exactly that, or nothing.
# Copy this to .github/workflows/, and put your Campaign's folder in the three places that say `campaign`.
#
# Repository variables: TFP_CAS_SERVER, the server's address, and TFP_CAS_REQUIREMENT, what pip installs tfp-cas from.
# Repository secret: TFP_CAS_TOKEN, an author's token.
name: tfp-cas

on:
  # Never pull_request_target. It would hand the token to a fork's files, whose diff could quote your private Problems.
  pull_request:
    branches: [main]
    paths: [campaign/**]
  push:
    branches: [main]
    paths: [campaign/**]
  workflow_dispatch:
    inputs:
      diff_id:
        description: The id of a diff that you have read. Leave it empty to get that diff.

permissions: {}

# Values reach the scripts only as environment variables, so that none can become shell code.
env:
  FOLDER: campaign
  SERVER: ${{ vars.TFP_CAS_SERVER }}
  REQUIREMENT: ${{ vars.TFP_CAS_REQUIREMENT }}

defaults:
  run:
    shell: bash

jobs:
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: tfp-cas-preview-${{ github.event.number }}
      cancel-in-progress: true
    steps:
      # This checks out the result of the merge, whose first parent is main.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - id: install
        working-directory: ${{ runner.temp }}
        run: pipx install "$REQUIREMENT"
      - id: summarise
        name: Show what the request changes, with no token
        run: |
          # From here on, text in a package cannot pass for a command to the runner.
          echo "::stop-commands::$(openssl rand -hex 16)"
          tfp-cas lint "$FOLDER"
          # This fails if main itself is broken, which must not hold up the request that mends it.
          tfp-cas diff "$FOLDER" --git 'HEAD^..HEAD' --markdown >> "$GITHUB_STEP_SUMMARY" || true
      - id: comment
        name: Comment with what merging would publish
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          TFP_CAS_TOKEN: ${{ secrets.TFP_CAS_TOKEN }}
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        run: |
          echo "::stop-commands::$(openssl rand -hex 16)"
          cd "$RUNNER_TEMP"
          package="$GITHUB_WORKSPACE/$FOLDER"
          status=0
          (cd "$GITHUB_WORKSPACE" && tfp-cas diff "$FOLDER" --remote "$SERVER" --markdown) > diff.md || status=$?
          tfp-cas diff "$package" --remote "$SERVER" --json > diff.json || status=$?
          diff_id=$(jq -r '.diff_id // "none"' diff.json)
          # The id comes from the JSON, since a package's own text could imitate one. It must be that of the text.
          if [ "$status" != 0 ] || ! grep -qF -- "--expect $diff_id" diff.md; then
            diff_id=none
          fi
          tfp-cas diff "$package" --git 'HEAD^..HEAD' --json > git.json || true
          {
            echo "<!-- tfp-cas $HEAD_SHA $diff_id -->"
            jq -r '.absent // [] | select(length > 0) | "**This request deletes \(length) Problem folder(s), but those Problems stay published.** `tfp-cas archive` takes them out of use. The summary of this run names them.\n"' git.json
            cat diff.md
          } > comment.md
          gh api "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --silent --field body=@comment.md
          exit "$status"

  publish:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: install
        working-directory: ${{ runner.temp }}
        run: pipx install "$REQUIREMENT"
      - id: find
        name: Find the diff that was read
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          request=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" |
            jq -c 'map(select(.merged_at and .merge_commit_sha == env.GITHUB_SHA))[0] // empty')
          [ -n "$request" ] || exit 0
          # Only this workflow's last comment counts, and only if it came before the merge and nobody has edited it.
          gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$(jq .number <<< "$request")/comments" |
            jq -rs --argjson request "$request" '
              add
              | map(select(.user.login == "github-actions[bot]" and .created_at < $request.merged_at))
              | map(select(.body | startswith("<!-- tfp-cas \($request.head.sha) ")))
              | last // empty
              | select(.updated_at == .created_at)
              | .body | split(" ")[3] | select(test("\\Adif_[0-9a-f]+\\z")) | "diff_id=\(.)"' >> "$GITHUB_OUTPUT"
      - id: publish
        name: Publish exactly that diff
        env:
          TFP_CAS_TOKEN: ${{ secrets.TFP_CAS_TOKEN }}
          DIFF_ID: ${{ inputs.diff_id || steps.find.outputs.diff_id }}
        run: |
          echo "::stop-commands::$(openssl rand -hex 16)"
          if [ -n "$DIFF_ID" ] && tfp-cas draft "$FOLDER" --remote "$SERVER" --expect "$DIFF_ID"; then
            exit 0
          fi
          # This succeeds only if there is nothing left to publish.
          tfp-cas diff "$FOLDER" --remote "$SERVER" --markdown --exit-code >> "$GITHUB_STEP_SUMMARY" || {
            echo "Not published. Read the diff in this run's summary, then run this workflow by hand with its id."
            exit 1
          }
