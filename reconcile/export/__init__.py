"""`export`: published Problems, as packages that reconcile as noops."""
