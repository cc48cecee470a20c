"""One runner, one record of a run and one set of statistics, under studies and comparisons."""
