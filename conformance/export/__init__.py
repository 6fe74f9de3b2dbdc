"""Cases as files for someone who does not have this suite."""
