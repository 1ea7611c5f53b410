"""`alias` and `draft --adopt`: record ids that the hosted service gave."""
