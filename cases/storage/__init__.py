"""What is kept on disk so that it need not be made again: generated cases, and the answers to files."""
