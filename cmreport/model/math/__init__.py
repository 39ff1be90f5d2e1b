"""LaTeX mathematics as a tree: what a spec is checked against, and what every format is written from."""
