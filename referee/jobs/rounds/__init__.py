"""What the jobs that open and play rounds share."""
