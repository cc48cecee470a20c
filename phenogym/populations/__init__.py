"""A population: an encoding and a search, with all their state. It knows no worker, budget or report."""
