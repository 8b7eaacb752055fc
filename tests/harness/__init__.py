"""What the tests share: the program, the targets and the scenario player."""
