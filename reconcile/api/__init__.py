"""The methods of `Registry`, by topic. Each imports its work on use, to keep start-up quick."""
