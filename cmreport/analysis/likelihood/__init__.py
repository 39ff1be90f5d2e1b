"""The likelihood of a design, as in the appendix of Karvanen (2014)."""
