"""What a store holds about Problems, and who is asking."""
