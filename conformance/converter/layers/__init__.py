"""The layers of the graph. Each infers its outputs' shapes from its inputs'."""
