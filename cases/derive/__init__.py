"""From one example to many cases: its variations, its invalid mutants, and the reference's answer to each."""
