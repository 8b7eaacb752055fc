"""Random histories, and a plain model of the graph that they must give."""
