"""What `init` writes: a Problem with a checker, a sealed benchmark, or a Campaign that ingests a corpus."""
