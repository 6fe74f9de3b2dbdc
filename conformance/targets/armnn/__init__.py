"""Our converter's layer graph, built and run in the Arm NN library."""
