"""What happens to a checked call: its turn, a snapshot of each repository, a worker and a time limit."""
