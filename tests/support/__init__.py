"""What the tests share: packages to publish, a way to run the command, and checks for what a machine may lack."""
