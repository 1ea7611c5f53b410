"""The pages that `browse` and `serve` show in a browser. They hold no rule: each is drawn from reports."""
