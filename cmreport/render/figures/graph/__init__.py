"""Graphs: cards for the nodes, a place for each card, a route for each edge, and the painting of them."""
