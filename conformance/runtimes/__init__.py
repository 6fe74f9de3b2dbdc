"""Running other people's code in a supervised child process, where a crash or a hang harms nothing else."""
