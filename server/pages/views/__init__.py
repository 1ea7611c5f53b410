"""The pages and their forms, by subject."""
